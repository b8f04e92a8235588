package io.sparktensor.gpu.step;

import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.gpu.aggregate.Statistic;
import io.sparktensor.gpu.testing.Runs;
import io.sparktensor.kernels.Expr;
import io.sparktensor.kernels.functions.Implementation;
import io.sparktensor.kernels.plan.Formula;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class StepListTest {
  private static final Expr IMAGE = Expr.call("tensor_decode_image", Runs.T);

  @Test
  void aDecodeRunsOnceAndItsFileIsFreedAfterIt() {
    Expr equalImage = Expr.call("tensor_decode_image", Runs.T);
    StepList list =
        StepList.computing(
            Stream.of(Expr.call("tensor_flip", IMAGE), Expr.call("tensor_sum", equalImage), IMAGE)
                .map(Runs::formula)
                .toList());

    assertThat(list.steps()).hasExactlyElementsOfTypes(HostStep.class, KernelStep.class);
    assertThat(list.results()).containsExactly(2, 3, 1);
    assertThat(list.neededFrom(0).get(0)).isTrue();
    assertThat(list.neededFrom(1).get(0)).isFalse();
  }

  @Test
  void statisticsOfOneArgumentShareAFold() {
    Formula flipped = Runs.formula(Expr.call("tensor_flip", Runs.T));
    List<Statistic> statistics =
        Stream.of(
                Implementation.Aggregate.MEAN,
                Implementation.Aggregate.MAX,
                Implementation.Aggregate.STD)
            .map(kind -> new Statistic(kind, 0, false))
            .toList();
    StepList list =
        StepList.folding(List.of(flipped, Runs.formula(Runs.T), flipped), statistics, 1);

    assertThat(list.steps())
        .hasExactlyElementsOfTypes(KernelStep.class, FoldStep.class, FoldStep.class);
    assertThat(((FoldStep) list.steps().get(2)).statistics()).containsOnlyKeys(0, 2);
    assertThat(list.results()).isEmpty();
  }
}
