package io.sparktensor.spark.catalyst.aggregate;

import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.kernels.plan.Formula;
import io.sparktensor.spark.format.HeapTensor;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/**
 * What the device computes for some aggregates. Those of one argument share its upload and passes.
 */
public final class Folding {
  private final List<Statistic> statistics = new ArrayList<>();
  private final List<Integer> arguments = new ArrayList<>();
  private final List<Map<Part, Integer>> outputsOf = new ArrayList<>();
  private final List<Formula> outputs = new ArrayList<>();

  /** Adds a statistic of the input numbered {@code argument}. */
  public void add(Statistic statistic, int argument) {
    Map<Part, Integer> own = new EnumMap<>(Part.class);
    for (Part part : statistic.parts()) {
      Formula formula = part.of(new Formula.TensorInput(argument), statistic.skipNan());
      if (!outputs.contains(formula)) {
        outputs.add(formula);
      }
      own.put(part, outputs.indexOf(formula));
    }
    statistics.add(statistic);
    arguments.add(argument);
    outputsOf.add(own);
  }

  public List<Statistic> statistics() {
    return statistics;
  }

  public List<Formula> outputs() {
    return outputs;
  }

  /** Adds a row that the device did not see to each statistic of its argument. */
  public void fold(int argument, GroupTable.Group group, HeapTensor row) {
    for (int statistic = 0; statistic < statistics.size(); statistic++) {
      if (arguments.get(statistic) == argument) {
        group.add(statistic, row);
      }
    }
  }

  /** Adds what the device made of a slab, which is in {@code row} of the borrowed results. */
  public void fold(
      int argument, Slabs.Slab<GroupTable.Group> slab, List<TensorColumn> results, int row) {
    for (int statistic = 0; statistic < statistics.size(); statistic++) {
      if (arguments.get(statistic) == argument) {
        Map<Part, ByteBuffer> parts = new EnumMap<>(Part.class);
        outputsOf
            .get(statistic)
            .forEach((part, output) -> parts.put(part, cell(results.get(output), row)));
        slab.group().add(statistic, new Partial(slab.type(), slab.rows(), parts));
      }
    }
  }

  private static ByteBuffer cell(TensorColumn column, int row) {
    return column
        .data()
        .nioBuffer(column.offset(row), column.bytes(row))
        .order(ByteOrder.LITTLE_ENDIAN);
  }
}
