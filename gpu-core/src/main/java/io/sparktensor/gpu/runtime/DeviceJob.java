package io.sparktensor.gpu.runtime;

import io.sparktensor.gpu.backend.Backend;
import io.sparktensor.gpu.backend.DeviceException;
import io.sparktensor.gpu.batch.ColumnLayout;
import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.kernels.dialect.JavaKernels;
import io.sparktensor.kernels.fusion.Region;
import io.sparktensor.kernels.ir.Check;
import io.sparktensor.kernels.plan.Plan;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A {@link JobPlan} on its way through the device. An input is uploaded once, when a kernel first
 * needs it. A result comes back only if something on the host reads it.
 */
final class DeviceJob implements StepRunner.Started {
  private final JobPlan plan;
  private final JobBuilder builder;
  private final int firstOutput;
  private final BatchValues values;
  private final Map<Integer, JobBuilder.Placed> placed = new HashMap<>();
  private final List<JobBuilder.Placed> offenders = new ArrayList<>();
  private final List<List<TensorColumn>> partials = new ArrayList<>();
  private Backend.@Nullable Running running;

  /** Takes the builder. */
  DeviceJob(JobPlan plan, int firstOutput, JobBuilder builder) {
    this.plan = plan;
    this.builder = builder;
    this.firstOutput = firstOutput;
    this.values = plan.kernels().source;
  }

  /**
   * Starts the job.
   *
   * @param needed the values that are read after it
   * @return false if a program does not build and the context has a fallback
   */
  boolean start(BitSet needed) {
    int outputs = plan.outputs().size();
    for (int output = 0; output < outputs; output++) {
      int value = firstOutput + output;
      ColumnLayout layout = plan.outputs().get(output);
      boolean returns = needed.get(value) || leftOver(value).findAny().isPresent();
      long bytes =
          needed.get(value)
              ? Long.MAX_VALUE
              : leftOver(value)
                  .mapToLong(row -> (long) layout.offset(row) + layout.bytes(row))
                  .max()
                  .orElse(0);
      placed.put(value, returns ? builder.download(layout, bytes) : builder.keep(layout));
    }
    for (int check = 0; check < plan.kernels().verdicts; check++) {
      offenders.add(builder.download(plan.kernels().layOut(outputs + check), Long.MAX_VALUE));
    }
    if (outputs > 0 && !builder.launch(plan.kernels(), this::place)) {
      return false;
    }
    for (JobPlan.PlannedFold fold : plan.folds()) {
      if (!launch(fold)) {
        return false;
      }
    }
    running = builder.start();
    return true;
  }

  private Stream<Integer> leftOver(int value) {
    return plan.folds().stream()
        .filter(fold -> fold.step().input() == value)
        .flatMap(fold -> fold.runs().leftOver().stream());
  }

  private JobBuilder.Placed place(Region region) {
    int check = region.index() - plan.outputs().size();
    if (region.kind() == Region.Kind.INPUT) {
      return place(region.index());
    }
    return check < 0 ? place(firstOutput + region.index()) : offenders.get(check);
  }

  private JobBuilder.Placed place(int value) {
    return placed.computeIfAbsent(
        value, any -> builder.upload((TensorColumn) values.get(value), rows()));
  }

  private boolean launch(JobPlan.PlannedFold fold) {
    JobRows runs = fold.rows();
    List<JobBuilder.Placed> outputs =
        IntStream.range(0, fold.step().formulas().size())
            .mapToObj(output -> builder.download(runs.layOut(output), Long.MAX_VALUE))
            .toList();
    partials.add(outputs.stream().map(DeviceJob::onHost).toList());
    int value = fold.step().input();
    return runs.rows() == 0
        || builder.launch(
            runs,
            region -> {
              if (region.kind() == Region.Kind.OUTPUT) {
                return outputs.get(region.index());
              }
              JobBuilder.Placed input =
                  fold.copies()
                      ? builder.uploadAs((TensorColumn) values.get(value), fold.runs().layout())
                      : place(value);
              return input.as(runs.source.layout(0));
            });
  }

  private static TensorColumn onHost(JobBuilder.Placed column) {
    return (TensorColumn) column.layout();
  }

  private TensorColumn onHost(int value) {
    return value < firstOutput ? (TensorColumn) values.get(value) : onHost(place(value));
  }

  @Override
  public int rows() {
    return plan.kernels().rows();
  }

  /** Waits for the results, and adds the partial ones to their groups. */
  StepRunner.@Nullable RefusedRow await() {
    Backend.Running awaited = Objects.requireNonNull(running);
    running = null;
    builder.count(awaited.await());
    StepRunner.RefusedRow refused = offenders.isEmpty() ? null : applyChecks();
    for (int index = 0; refused == null && index < partials.size(); index++) {
      JobPlan.PlannedFold fold = plan.folds().get(index);
      for (int row : fold.runs().leftOver()) {
        TensorColumn input = onHost(fold.step().input());
        if (!input.isNull(row)) {
          fold.step().add(fold.runs().group(row), input.copy(row, "a tensor to aggregate"));
        }
      }
      fold.step().add(fold.runs().runs(), partials.get(index));
    }
    return refused;
  }

  private StepRunner.@Nullable RefusedRow applyChecks() {
    for (int row = 0; row < rows(); row++) {
      List<Plan.Verdict> verdicts = plan.kernels().plans.get(row).verdicts();
      for (int check = 0; check < verdicts.size(); check++) {
        long offender = JavaKernels.loadLong(onHost(offenders.get(check)).address(row), 0);
        Plan.Verdict verdict = verdicts.get(check);
        if (offender != Check.NONE && !verdict.lenient()) {
          return new StepRunner.RefusedRow(row, verdict.error().apply(offender));
        }
        if (offender != Check.NONE) {
          plan.outputs().get(verdict.output()).setNull(row);
        }
      }
    }
    return null;
  }

  @Override
  public void addResults(BatchValues results, BitSet needed) {
    for (int value = firstOutput; value < firstOutput + plan.outputs().size(); value++) {
      if (needed.get(value)) {
        results.put(value, onHost(value).slice(0, results.rows()));
      }
    }
  }

  /** Waits for the job first, so that no buffer is reused while a transfer is in flight. */
  @Override
  public void close() {
    try (builder) {
      if (running != null) {
        running.await();
      }
    } catch (DeviceException e) {
      // Nobody wants these results, and the backend knows if its context is lost.
    }
  }
}
