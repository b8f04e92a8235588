package io.sparktensor.gpu.runtime;

import io.sparktensor.gpu.backend.Backend;
import io.sparktensor.gpu.backend.DeviceException;
import io.sparktensor.gpu.image.ImageColumn;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.gpu.step.FoldStep;
import io.sparktensor.gpu.step.KernelStep;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.kernels.plan.Planner;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decodes packed images, and runs a {@link KernelStep} and the {@link FoldStep}s after it, as one
 * job for each piece. It sizes the jobs, tries again after a failure, and under {@code auto} turns
 * to the JVM.
 */
final class DeviceRunner implements StepRunner {
  /** What stays on a GPU never crosses the link, so there may be more of it. */
  private static final int DEVICE_SCRATCH_SHARE = 8;

  /** A job's input, output and scratch each get this share of the limit, so that jobs overlap. */
  private static final int LIMIT_SHARE = 8;

  /** A job may be this many times its usual size, to give a model a whole batch. */
  private static final int WHOLE_BATCH_SHARE = 4;

  private final KernelStep kernels;
  private final List<FoldStep> folds;
  private final BitSet needed;
  private final int rowMultiple;
  private final Options options;
  private final Metrics metrics;
  private final Retry retry;
  private final Map<Context, List<Planner>> planners = new HashMap<>();
  private Context context;
  private int rowsLastTried;
  private long rowsStarted;
  private long lastRowBytes = Long.MAX_VALUE;

  /**
   * {@code needed} are the values that are read after these steps. On a GPU, jobs end where the
   * task's rows reach a multiple of {@code rowMultiple}, so that a model can read its batches in
   * place.
   */
  DeviceRunner(
      KernelStep kernels,
      List<FoldStep> folds,
      BitSet needed,
      int rowMultiple,
      Context context,
      Options options,
      Metrics metrics) {
    this.kernels = kernels;
    this.folds = folds;
    this.needed = needed;
    this.rowMultiple = rowMultiple;
    this.context = context;
    this.options = options;
    this.metrics = metrics;
    this.retry = new Retry(context);
  }

  @Override
  public Started start(BatchValues values) {
    if (kernels.formulas().isEmpty() && folds.isEmpty() && values.images().isEmpty()) {
      return new Finished(values.rows(), Map.of());
    }
    Started job = startIfBuilt(context, values);
    return job != null
        ? job
        : Objects.requireNonNull(startIfBuilt(Objects.requireNonNull(context.fallback()), values));
  }

  private @Nullable Started startIfBuilt(Context on, BatchValues values) {
    JobRows.Budget budget = budget(on.backend());
    for (Map.Entry<Integer, ImageColumn> images : values.images().entrySet()) {
      budget =
          budget.withRows(
              ImageDecoding.fitting(images.getValue(), budget, needed.get(images.getKey())));
    }
    JobPlan plan =
        JobPlan.of(kernels, folds, planners.computeIfAbsent(on, this::newPlanners), values, budget);
    rowsLastTried = plan.kernels().rows();
    if (options.isWholeBatch() && plan.kernels().overBudget) {
      throw Evaluator.tooLarge(values.rows(), rowsLastTried);
    }
    try (Scope unlessStarted = new Scope()) {
      DeviceJob job =
          unlessStarted.own(new DeviceJob(plan, kernels, new JobBuilder(on, options, metrics)));
      if (!job.start(needed)) {
        return null;
      }
      unlessStarted.release();
      rowsStarted += job.rows();
      lastRowBytes = plan.kernels().bytes() / job.rows() + 1;
      return job;
    }
  }

  private List<Planner> newPlanners(Context on) {
    return Stream.concat(Stream.of(kernels.formulas()), folds.stream().map(FoldStep::formulas))
        .map(formulas -> new Planner(on.backend().target(), on.backend().deviceLimit(), formulas))
        .toList();
  }

  private JobRows.Budget budget(Backend backend) {
    if (options.isWholeBatch()) {
      return new JobRows.Budget(retry.maxRows(), TensorType.MAX_BYTES, TensorType.MAX_BYTES);
    }
    long bytes = Math.min(options.batchBytes(), TensorType.MAX_BYTES / 2);
    long most = Math.min(backend.deviceLimit() / LIMIT_SHARE, TensorType.MAX_BYTES / 2);
    if (!backend.worksApart()) {
      return new JobRows.Budget(retry.maxRows(), bytes, Math.min(bytes, most));
    }
    long rows = retry.maxRows();
    if (rowMultiple > 1) {
      long toNext = rowMultiple - rowsStarted % rowMultiple;
      rows =
          Math.min(
              rows,
              toNext + Math.max(bytes / lastRowBytes - toNext, 0) / rowMultiple * rowMultiple);
      bytes *= WHOLE_BATCH_SHARE;
    }
    return new JobRows.Budget(
        (int) rows, Math.min(bytes, most), Math.min(bytes * DEVICE_SCRATCH_SHARE, most));
  }

  @Override
  public @Nullable RefusedRow await(Started job) {
    rowsLastTried = job.rows();
    RefusedRow refused = job instanceof DeviceJob running ? running.await() : null;
    retry.succeeded();
    return refused;
  }

  @Override
  public void recover(DeviceException failure) {
    if (!retry.after(failure, rowsLastTried)) {
      Context jvm = context.fallback();
      if (jvm == null) {
        throw retry.error(failure);
      }
      context = jvm;
      retry.startOver();
      System.getLogger(DeviceRunner.class.getName())
          .log(
              System.Logger.Level.WARNING,
              "This task goes on with the JVM. " + retry.error(failure).getMessage());
    }
    metrics.add(Metric.RETRIES, 1);
  }

  /** After a failure, more work would blur the cause. */
  @Override
  public boolean canWorkAhead() {
    return retry.isCalm() && context.backend().worksApart();
  }
}
