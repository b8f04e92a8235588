package io.sparktensor.gpu.runtime;

import io.sparktensor.gpu.batch.Batch;
import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.fusion.Region;
import io.sparktensor.kernels.ir.RowValue;
import io.sparktensor.kernels.plan.Blueprint;
import io.sparktensor.kernels.plan.Plan;
import io.sparktensor.kernels.plan.Planner;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The rows of a batch that go into one job, each planned and checked. */
final class Cut {
  /** The rows that share a blueprint, and so a launch of each kernel. */
  static final class Group {
    final Plan first;
    int rows;
    long bytes;
    boolean uniform = true;

    private Group(Plan first) {
      this.first = first;
    }
  }

  /** The most rows, the most bytes of input, of output or of table, and the most of scratch. */
  record Budget(int rows, long bytes, long scratchBytes) {}

  /** A job takes about 100 microseconds in the driver, and tasks take turns there. */
  private static final double TRIP_NANOS = 200_000;

  /** One task's share of the link, when a few use it at once. */
  private static final double TRIP_NANOS_PER_BYTE = 0.1;

  final BatchRows source;
  final int from;
  final List<Plan> plans = new ArrayList<>();
  final Map<Blueprint, Group> groups = new LinkedHashMap<>();

  /** Each distinct plan, with where its parameters start in the table. */
  final Map<Plan, Integer> parameterWords = new HashMap<>();

  /** Every row's row values, end to end. */
  long[] rowValues = new long[16];

  int tableParameterWords;
  long scratchBytes;

  /** The most checks that any row has. */
  int verdicts;

  private final Budget budget;
  private int rowValueCount;
  private double jvmNanos;
  private long inputBytes;
  private long outputBytes;
  private long tableWords;
  private @Nullable Plan lastPlan;
  private @Nullable Group lastGroup;

  /**
   * Takes as many rows as the budget allows, and at least one. With {@code stopAtError} it also
   * ends before a row that a function refuses, which then fails as the first row of the next cut.
   */
  Cut(Planner planner, Batch batch, int from, Budget budget, boolean stopAtError) {
    this.budget = budget;
    this.source = new BatchRows(batch);
    this.from = from;
    for (int row = from; row < batch.rows() && rows() < budget.rows(); row++) {
      try {
        if (!add(planner, row)) {
          break;
        }
      } catch (TensorException e) {
        if (row == from || !stopAtError) {
          throw e;
        }
        break;
      }
    }
  }

  private boolean add(Planner planner, int row) {
    try {
      return add(planner.plan(source, row), row);
    } catch (TensorException e) {
      return add(planner.planAround(source, row, e), row);
    }
  }

  private boolean add(Plan plan, int row) {
    long input = source.tensorBytes(row);
    long largest =
        Math.max(
            Math.max(inputBytes + input, outputBytes + plan.outputBytes()),
            tableWords * Long.BYTES);
    if ((largest > budget.bytes() || scratchBytes + plan.scratchBytes() > budget.scratchBytes())
        && !plans.isEmpty()) {
      return false;
    }
    List<RowValue> values = plan.rowValues();
    if (rowValueCount + values.size() > rowValues.length) {
      rowValues = Arrays.copyOf(rowValues, 2 * (rowValueCount + values.size()));
    }
    for (int i = 0; i < values.size(); i++) {
      rowValues[rowValueCount + i] = values.get(i).of(source, row);
    }
    rowValueCount += values.size();
    verdicts = Math.max(verdicts, plan.verdicts().size());
    Group group = groupOf(plan);
    group.rows++;
    group.bytes += input + plan.outputBytes();
    plans.add(plan);
    inputBytes += input;
    jvmNanos += plan.jvmNanos();
    // With room to align each output.
    outputBytes += plan.outputBytes() + (group.uniform && groups.size() == 1 ? 0 : Long.BYTES);
    scratchBytes += plan.scratchBytes();
    tableWords += plan.blueprint().entryWords();
    return true;
  }

  private Group groupOf(Plan plan) {
    if (lastGroup == null || !plan.equals(lastPlan)) {
      lastPlan = plan;
      lastGroup = groups.computeIfAbsent(plan.blueprint(), any -> new Group(plan));
      lastGroup.uniform &= plan.equals(lastGroup.first);
      if (parameterWords.putIfAbsent(plan, tableParameterWords) == null) {
        tableParameterWords += plan.parameters().length;
        tableWords += plan.parameters().length;
      }
    }
    return lastGroup;
  }

  int rows() {
    return plans.size();
  }

  /** Tells whether the JVM would be done before a GPU's results were back. */
  boolean isLight() {
    return jvmNanos < TRIP_NANOS + (double) (inputBytes + outputBytes) * TRIP_NANOS_PER_BYTE;
  }

  /** Tells whether all rows have one plan, and lie end to end in each input. */
  boolean isPacked() {
    if (parameterWords.size() != 1) {
      return false;
    }
    for (Region region : plans.get(0).blueprint().regions()) {
      if (region.kind() == Region.Kind.INPUT) {
        TensorColumn input = source.tensors(region.index());
        if (input.offset(from + rows() - 1) - input.offset(from)
            != (rows() - 1L) * input.bytes(from)) {
          return false;
        }
      }
    }
    return true;
  }

  /**
   * Returns the size of a table that has entries for all rows, or for the first ones of one plan.
   */
  long tableBytes(int entries) {
    long left =
        entries == rows() ? 0 : (long) (rows() - entries) * plans.get(0).blueprint().entryWords();
    return (tableWords - left) * Long.BYTES;
  }
}
