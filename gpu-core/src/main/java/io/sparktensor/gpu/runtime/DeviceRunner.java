package io.sparktensor.gpu.runtime;

import io.sparktensor.gpu.backend.Backend;
import io.sparktensor.gpu.backend.DeviceException;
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
 * Runs a {@link KernelStep} and the {@link FoldStep}s after it, as one job for each piece. It sizes
 * the jobs, tries again after a failure, and under {@code auto} turns to the JVM.
 */
final class DeviceRunner implements StepRunner {
  /** What stays on a GPU never crosses the link, so there may be more of it. */
  private static final int DEVICE_SCRATCH_SHARE = 8;

  /** A job's input, output and scratch each get this share of the limit, so that jobs overlap. */
  private static final int LIMIT_SHARE = 8;

  private final KernelStep kernels;
  private final List<FoldStep> folds;
  private final BitSet needed;
  private final Options options;
  private final Metrics metrics;
  private final Retry retry;
  private final Map<Context, List<Planner>> planners = new HashMap<>();
  private Context context;
  private int rowsLastTried;

  /** {@code needed} are the values that are read after these steps. */
  DeviceRunner(
      KernelStep kernels,
      List<FoldStep> folds,
      BitSet needed,
      Context context,
      Options options,
      Metrics metrics) {
    this.kernels = kernels;
    this.folds = folds;
    this.needed = needed;
    this.context = context;
    this.options = options;
    this.metrics = metrics;
    this.retry = new Retry(context);
  }

  @Override
  public Started start(BatchValues values) {
    Started job = startIfBuilt(context, values);
    return job != null
        ? job
        : Objects.requireNonNull(startIfBuilt(Objects.requireNonNull(context.fallback()), values));
  }

  private @Nullable Started startIfBuilt(Context on, BatchValues values) {
    JobPlan plan =
        JobPlan.of(
            kernels,
            folds,
            planners.computeIfAbsent(on, this::newPlanners),
            values,
            budget(on.backend()));
    rowsLastTried = plan.kernels().rows();
    if (options.isWholeBatch() && plan.kernels().overBudget) {
      throw Evaluator.tooLarge(values.rows(), rowsLastTried);
    }
    try (Scope unlessStarted = new Scope()) {
      DeviceJob job =
          unlessStarted.own(
              new DeviceJob(plan, kernels.firstOutput(), new JobBuilder(on, options, metrics)));
      if (!job.start(needed)) {
        return null;
      }
      unlessStarted.release();
      return job;
    }
  }

  private List<Planner> newPlanners(Context on) {
    return Stream.concat(Stream.of(kernels.formulas()), folds.stream().map(FoldStep::formulas))
        .map(formulas -> new Planner(on.backend().target(), formulas))
        .toList();
  }

  private JobRows.Budget budget(Backend backend) {
    if (options.isWholeBatch()) {
      return new JobRows.Budget(retry.maxRows(), TensorType.MAX_BYTES, TensorType.MAX_BYTES);
    }
    long bytes = Math.min(options.batchBytes(), TensorType.MAX_BYTES / 2);
    long most = Math.min(backend.deviceLimit() / LIMIT_SHARE, TensorType.MAX_BYTES / 2);
    return backend.worksApart()
        ? new JobRows.Budget(
            retry.maxRows(), Math.min(bytes, most), Math.min(bytes * DEVICE_SCRATCH_SHARE, most))
        : new JobRows.Budget(retry.maxRows(), bytes, Math.min(bytes, most));
  }

  @Override
  public @Nullable RefusedRow await(Started job) {
    rowsLastTried = job.rows();
    RefusedRow refused = ((DeviceJob) job).await();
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
