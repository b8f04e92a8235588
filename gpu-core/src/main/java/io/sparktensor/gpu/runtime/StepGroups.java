package io.sparktensor.gpu.runtime;

import io.sparktensor.gpu.step.FoldStep;
import io.sparktensor.gpu.step.HostStep;
import io.sparktensor.gpu.step.KernelStep;
import io.sparktensor.gpu.step.ModelStep;
import io.sparktensor.gpu.step.Step;
import io.sparktensor.gpu.step.StepList;
import io.sparktensor.kernels.functions.Implementation;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Sorts a list of steps into the groups that run together. The decoding of images, the kernels
 * after it and the folds after those share a job, so that their values stay on the device.
 */
final class StepGroups implements Step.Visitor {
  /** Steps that run together. */
  interface StepGroup {
    /** The caller closes the stream. */
    ValueStream open(Supplier<@Nullable BatchValues> source);
  }

  private final StepList steps;
  private final Context context;
  private final Options options;
  private final Metrics metrics;
  private final List<StepGroup> groups = new ArrayList<>();

  /** The values that may be packed images, which only a job can decode. */
  private final BitSet packed = new BitSet();

  private final List<FoldStep> folds = new ArrayList<>();
  private @Nullable KernelStep kernels;
  private int position;

  private StepGroups(StepList steps, Context context, Options options, Metrics metrics) {
    this.steps = steps;
    this.context = context;
    this.options = options;
    this.metrics = metrics;
    packed.set(0, steps.inputs(), context.jpegBytes() > 0);
  }

  static List<StepGroup> of(StepList steps, Context context, Options options, Metrics metrics) {
    StepGroups sorted = new StepGroups(steps, context, options, metrics);
    for (Step step : steps.steps()) {
      step.accept(sorted);
      sorted.position++;
    }
    sorted.endJob(steps.results().stream().anyMatch(sorted.packed::get), 1);
    return sorted.groups;
  }

  @Override
  public void visit(HostStep step) {
    endJob(step.encodes() && packed.get(step.input()), 1);
    add(new HostRunner(step, context, options, metrics), steps.neededFrom(position + 1));
    packed.set(
        step.output(),
        step.codec() == Implementation.Codec.DECODE_IMAGE && context.jpegBytes() > 0);
  }

  @Override
  public void visit(KernelStep step) {
    endJob(false, 1);
    kernels = step;
  }

  @Override
  public void visit(ModelStep step) {
    endJob(false, step.batchRows(options.modelBatchRows()));
    BitSet needed = steps.neededFrom(position + 1);
    groups.add(source -> new ModelStream(step, needed, source, context, options, metrics));
  }

  @Override
  public void visit(FoldStep step) {
    folds.add(step);
  }

  /**
   * Adds the job of the steps before this one, if they have kernels or folds, or if {@code
   * decodes}.
   */
  private void endJob(boolean decodes, int rowMultiple) {
    if (decodes || kernels != null || !folds.isEmpty()) {
      BitSet needed = steps.neededFrom(position);
      KernelStep step = kernels != null ? kernels : new KernelStep(List.of(), steps.values());
      add(
          new DeviceRunner(
              step, List.copyOf(folds), needed, rowMultiple, context, options, metrics),
          needed);
      kernels = null;
      folds.clear();
      packed.clear();
    }
  }

  private void add(StepRunner runner, BitSet needed) {
    groups.add(source -> new PieceStream(runner, needed, source));
  }
}
