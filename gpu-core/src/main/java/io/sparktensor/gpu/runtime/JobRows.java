package io.sparktensor.gpu.runtime;

import io.sparktensor.gpu.batch.ColumnLayout;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.RowValue;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.kernels.plan.Blueprint;
import io.sparktensor.kernels.plan.Formula;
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
final class JobRows {
  /** The rows that share a blueprint, and so a launch of each kernel. */
  static final class LaunchGroup {
    final Plan first;
    int rows;
    long bytes;
    boolean uniform = true;

    private LaunchGroup(Plan first) {
      this.first = first;
    }
  }

  /** The most rows, the most bytes of input, of output or of table, and the most of scratch. */
  record Budget(int rows, long bytes, long scratchBytes) {
    Budget withRows(int fewer) {
      return new Budget(fewer, bytes, scratchBytes);
    }

    /**
     * Partial results can be larger than their rows, which would be slow to fold a few at a time.
     */
    Budget forFolds() {
      return new Budget(
          Integer.MAX_VALUE, Math.min(bytes * PARTIALS_SHARE, TensorType.MAX_BYTES), scratchBytes);
    }
  }

  private static final int PARTIALS_SHARE = 8;

  final BatchValues source;
  final List<Formula.Constant> constants;
  final List<Plan> plans = new ArrayList<>();
  final Map<Blueprint, LaunchGroup> groups = new LinkedHashMap<>();

  /** Each distinct plan, with where its parameters start in the table. */
  final Map<Plan, Integer> parameterWords = new HashMap<>();

  /** Every row's row values, end to end. */
  long[] rowValues = new long[16];

  int tableParameterWords;
  long scratchBytes;

  /** The most checks that any row has. */
  int verdicts;

  /** Whether the next row would have passed the bytes of the budget. */
  boolean overBudget;

  private final Budget budget;
  private int rowValueCount;
  private long inputBytes;
  private long outputBytes;
  private long tableWords;
  private @Nullable Plan lastPlan;
  private @Nullable LaunchGroup lastGroup;

  /**
   * Takes as many leading rows as the budget allows, and at least one. It also ends before a row
   * that a function refuses, which then fails as the first row of the next job.
   */
  JobRows(Planner planner, BatchValues source, Budget budget) {
    this.budget = budget;
    this.source = source;
    this.constants = planner.constants();
    try {
      while (rows() < Math.min(source.rows(), budget.rows()) && !overBudget) {
        overBudget = !add(planner, rows());
      }
    } catch (TensorException e) {
      if (rows() == 0) {
        throw e;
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
    LaunchGroup group = groupOf(plan);
    group.rows++;
    group.bytes += input + plan.outputBytes();
    plans.add(plan);
    inputBytes += input;
    // With room to align each output.
    outputBytes += plan.outputBytes() + (group.uniform && groups.size() == 1 ? 0 : Long.BYTES);
    scratchBytes += plan.scratchBytes();
    tableWords += plan.blueprint().entryWords();
    return true;
  }

  private LaunchGroup groupOf(Plan plan) {
    if (lastGroup == null || !plan.equals(lastPlan)) {
      lastPlan = plan;
      lastGroup = groups.computeIfAbsent(plan.blueprint(), any -> new LaunchGroup(plan));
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

  /** Returns the bytes of the input or of the output, whichever are more. */
  long bytes() {
    return Math.max(inputBytes, outputBytes);
  }

  /** Lays out one output: of a formula, or after those, of a check. */
  ColumnLayout layOut(int output) {
    @Nullable TensorType[] types = new TensorType[rows()];
    Arrays.setAll(types, row -> plans.get(row).output(output));
    return ColumnLayout.of(types);
  }

  /** Tells whether a check on the device may yet turn a row of this output into NULL. */
  boolean mayDropRows(int output) {
    return parameterWords.keySet().stream()
        .flatMap(plan -> plan.verdicts().stream())
        .anyMatch(verdict -> verdict.lenient() && verdict.output() == output);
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
