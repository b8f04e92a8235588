package io.sparktensor.gpu.runtime;

import static io.sparktensor.gpu.testing.Runs.T;
import static io.sparktensor.kernels.Expr.call;
import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.gpu.Device;
import io.sparktensor.gpu.batch.Batch;
import io.sparktensor.gpu.testing.Cell;
import io.sparktensor.gpu.testing.Runs;
import io.sparktensor.gpu.testing.TestDevices;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.plan.Formula;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** What {@code auto} does where there is a GPU. */
class LightWorkTest {
  @Test
  void onlyBatchesThatAreWorthTheTripLeaveTheJvm() {
    Context auto = new Context(TestDevices.context(Devices.OPENCL_AS_GPU), Devices.select("jvm"));
    List<Device.Kind> kinds = new ArrayList<>();
    Metrics metrics =
        new Metrics() {
          @Override
          public void add(Metric metric, long amount) {}

          @Override
          public void ranOn(Device device) {
            kinds.add(device.kind());
          }
        };
    List<Integer> lengths = List.of(10, 2_000_000, 1_000_000, 20);
    Iterator<Integer> remaining = lengths.iterator();
    Supplier<Batch> ones =
        () ->
            remaining.hasNext()
                ? Runs.batch(
                    auto, List.of(Cell.of(DType.UINT8, Shape.of(remaining.next()), i -> 1)))
                : null;
    List<Formula> sum = List.of(Runs.formula(call("tensor_l1_norm", T)));
    try (Pipeline<Batch> pipeline = new Pipeline<>(auto, sum, Options.DEFAULT, metrics, ones)) {
      for (int length : lengths) {
        assertThat(Cell.read(pipeline.next().outputs().get(0), 0).get(0)).isEqualTo(length);
      }
    }
    Device.Kind device = auto.device().kind();
    assertThat(kinds).containsExactly(Device.Kind.JVM, device, device, Device.Kind.JVM);
    assertThat(Devices.leasedBytes()).isZero();
  }
}
