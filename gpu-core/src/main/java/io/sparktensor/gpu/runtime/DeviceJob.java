package io.sparktensor.gpu.runtime;

import io.sparktensor.gpu.backend.Backend;
import io.sparktensor.gpu.backend.DeviceException;
import io.sparktensor.gpu.batch.BatchColumn;
import io.sparktensor.gpu.batch.ColumnLayout;
import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.image.ImageColumn;
import io.sparktensor.gpu.step.KernelStep;
import io.sparktensor.kernels.dialect.JavaKernels;
import io.sparktensor.kernels.fusion.Region;
import io.sparktensor.kernels.ir.Check;
import io.sparktensor.kernels.plan.Plan;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.TreeMap;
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
  private final int outputs;
  private final BatchValues values;
  private final Map<Integer, JobBuilder.Placed> placed = new HashMap<>();
  private final List<JobBuilder.Placed> offenders = new ArrayList<>();
  private final List<List<TensorColumn>> partials = new ArrayList<>();
  private final Map<Integer, ImageDecoding> decodings = new TreeMap<>();
  private Backend.@Nullable Running running;
  private boolean mended;

  /** Takes the builder. */
  DeviceJob(JobPlan plan, KernelStep step, JobBuilder builder) {
    this.plan = plan;
    this.builder = builder;
    this.firstOutput = step.firstOutput();
    this.outputs = step.formulas().size();
    this.values = plan.kernels().source;
  }

  /**
   * Starts the job.
   *
   * @param needed the values that are read after it
   * @return false if a program does not build and the context has a fallback
   */
  boolean start(BitSet needed) {
    for (Map.Entry<Integer, ColumnLayout> written : plan.written().entrySet()) {
      int value = written.getKey();
      if (value >= firstOutput) {
        makeRoom(value, written.getValue(), needed.get(value));
      } else if (!decode(value, written.getValue(), needed.get(value))) {
        return false;
      }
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

  private void makeRoom(int value, ColumnLayout layout, boolean isNeeded) {
    OptionalLong leftOverEnd =
        leftOver(value).mapToLong(row -> (long) layout.offset(row) + layout.bytes(row)).max();
    placed.put(
        value,
        isNeeded || leftOverEnd.isPresent()
            ? builder.download(layout, isNeeded ? Long.MAX_VALUE : leftOverEnd.getAsLong())
            : builder.keep(layout));
  }

  private boolean decode(int value, ColumnLayout layout, boolean isNeeded) {
    ImageDecoding decoding = new ImageDecoding((ImageColumn) values.get(value), rows());
    decodings.put(value, decoding);
    if (builder.context().jpegBytes() == 0) {
      placed.put(value, builder.fill(layout));
      decoding.decodeOnHost(onHost(value));
      return true;
    }
    makeRoom(value, layout, isNeeded);
    return decoding.launch(builder, place(value));
  }

  private Stream<Integer> leftOver(int value) {
    return plan.folds().stream()
        .filter(fold -> fold.step().input() == value)
        .flatMap(fold -> fold.runs().leftOver().stream());
  }

  private JobBuilder.Placed place(Region region) {
    int check = region.index() - outputs;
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
    List<JobBuilder.Placed> results =
        IntStream.range(0, fold.step().formulas().size())
            .mapToObj(output -> builder.download(runs.layOut(output), Long.MAX_VALUE))
            .toList();
    partials.add(results.stream().map(JobBuilder.Placed::onHost).toList());
    int value = fold.step().input();
    return runs.rows() == 0
        || builder.launch(
            runs,
            region -> {
              if (region.kind() == Region.Kind.OUTPUT) {
                return results.get(region.index());
              }
              JobBuilder.Placed input =
                  fold.copies()
                      ? builder.uploadAs((TensorColumn) values.get(value), fold.runs().layout())
                      : place(value);
              return input.as(runs.source.layout(0));
            });
  }

  private TensorColumn onHost(int value) {
    return plan.written().containsKey(value)
        ? place(value).onHost()
        : (TensorColumn) values.get(value);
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
    decodings.forEach(this::mend);
    if (mended) {
      return null;
    }
    decodings.values().forEach(decoding -> decoding.count(builder.metrics()));
    // A kernel's verdict on a refused image is one on made-up pixels, so it comes second.
    StepRunner.RefusedRow refused =
        Stream.concat(
                decodings.values().stream().map(ImageDecoding::refused),
                Stream.of(offenders.isEmpty() ? null : applyChecks()))
            .filter(Objects::nonNull)
            .min(Comparator.comparingInt(StepRunner.RefusedRow::row))
            .orElse(null);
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

  private void mend(int value, ImageDecoding decoding) {
    BatchColumn column = decoding.mended(builder.context().memory(), builder.metrics());
    if (column != null) {
      values.put(value, column);
      mended = true;
    }
  }

  @Override
  public boolean isOutdated() {
    return mended;
  }

  private StepRunner.@Nullable RefusedRow applyChecks() {
    for (int row = 0; row < rows(); row++) {
      List<Plan.Verdict> verdicts = plan.kernels().plans.get(row).verdicts();
      for (int check = 0; check < verdicts.size(); check++) {
        long offender = JavaKernels.loadLong(offenders.get(check).onHost().address(row), 0);
        Plan.Verdict verdict = verdicts.get(check);
        if (offender != Check.NONE && !verdict.lenient()) {
          return new StepRunner.RefusedRow(row, verdict.error().apply(offender));
        }
        if (offender != Check.NONE) {
          place(firstOutput + verdict.output()).layout().setNull(row);
        }
      }
    }
    return null;
  }

  @Override
  public void addResults(BatchValues results, BitSet needed) {
    for (int value : plan.written().keySet()) {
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
