package io.sparktensor.kernels.plan;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.fusion.Fusion;
import io.sparktensor.kernels.fusion.Region;
import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.RowValue;
import io.sparktensor.kernels.ir.TensorType;
import java.util.List;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** The numbers shared by all rows of one signature: the same dtypes, shapes, settings and NULLs. */
public final class Plan {
  /**
   * A {@link Check} of one output. Its offender is a further output, after those of the formulas.
   *
   * @param lenient whether a failure makes the output NULL
   */
  public record Verdict(int output, boolean lenient, LongFunction<TensorException> error) {}

  /** Scratch regions start at multiples of this, which suits every dtype and a GPU's loads. */
  private static final int SCRATCH_ALIGNMENT = 16;

  private final Blueprint blueprint;
  private final long[] parameters;
  private final List<RowValue> rowValues;
  private final List<@Nullable TensorType> outputs;
  private final List<Verdict> verdicts;
  private final int[] items;
  private final long[] scratchOffsets;
  private long scratchBytes;
  private long outputBytes;

  Plan(
      Blueprint blueprint,
      long[] parameters,
      List<RowValue> rowValues,
      List<@Nullable TensorType> outputs,
      List<Verdict> verdicts) {
    this.verdicts = verdicts;
    this.blueprint = blueprint;
    this.parameters = parameters;
    this.rowValues = rowValues;
    this.outputs = outputs;
    this.items = new int[blueprint.kernels()];
    this.scratchOffsets = new long[blueprint.regions().size()];
    Sizes sizes = Sizes.constant(blueprint.fusion().graph(), parameters);
    for (int kernel = 0; kernel < items.length; kernel++) {
      Blueprint.Pass pass = blueprint.passes().get(kernel);
      Stage stage = pass.stage();
      items[kernel] = Math.toIntExact(pass.schedule().items(pass.number(), stage, sizes).number());
      if (pass.number() == 0 && pass.schedule().hasPartials()) {
        reserve(stage.partials(), pass.schedule().partialBytes(stage, sizes));
      }
      if (pass.number() == 0 && stage.target().kind() == Region.Kind.SCRATCH) {
        reserve(
            stage.target(), sizes.elements(stage.root()).number() * stage.root().dtype().bytes());
      }
    }
    for (TensorType output : outputs) {
      outputBytes += output == null ? 0 : output.bytes();
    }
  }

  private void reserve(Region region, long bytes) {
    scratchOffsets[blueprint.regions().indexOf(region)] = scratchBytes;
    scratchBytes += (bytes + SCRATCH_ALIGNMENT - 1) / SCRATCH_ALIGNMENT * SCRATCH_ALIGNMENT;
  }

  public Blueprint blueprint() {
    return blueprint;
  }

  /** Returns the sizes and literals, which the caller must not change. */
  public long[] parameters() {
    return parameters;
  }

  public List<RowValue> rowValues() {
    return rowValues;
  }

  /** Returns an output's type, or null if it is NULL. */
  public @Nullable TensorType output(int output) {
    return output < outputs.size() ? outputs.get(output) : null;
  }

  public List<Verdict> verdicts() {
    return verdicts;
  }

  public long outputBytes() {
    return outputBytes;
  }

  /** Returns how many items a kernel has for each row. */
  public int items(int kernel) {
    return items[kernel];
  }

  public long scratchBytes() {
    return scratchBytes;
  }

  /** Returns how far apart packed rows are in a region's buffer. */
  public long rowBytes(Region region) {
    if (region.kind() == Region.Kind.CONSTANT || region.kind() == Region.Kind.SCRATCH) {
      return region.kind() == Region.Kind.SCRATCH ? scratchBytes : 0;
    }
    Fusion fusion = blueprint.fusion();
    Node node =
        fusion.graph().nodes().stream()
            .filter(each -> region.equals(fusion.region(each)))
            .findAny()
            .orElseThrow();
    return Sizes.constant(fusion.graph(), parameters).elements(node).number()
        * node.dtype().bytes();
  }

  /** Returns where one of the blueprint's scratch regions starts within a row's scratch. */
  public long scratchOffset(int region) {
    return scratchOffsets[region];
  }
}
