package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Reduce;
import io.sparktensor.kernels.ir.Term;
import java.util.List;

/**
 * Chooses a GPU schedule from one row's own sizes. So the order of a float sum, and with it the
 * result's bits, never depends on the row's neighbours.
 */
public final class GpuSchedules {
  /** Shorter folds along memory are not worth a warp. */
  private static final int MAX_SERIAL_ALONG = 32;

  /** Across memory neighbouring work-items read neighbouring elements, so longer folds do well. */
  private static final int MAX_SERIAL_ACROSS = 512;

  private static final int MAX_GROUP_FOLD = 1 << 16;

  /** This many outputs fill the device by themselves. */
  private static final int MANY_OUTPUTS = 1 << 14;

  private GpuSchedules() {}

  /** The sizes are constants. */
  public static Schedule choose(Stage stage, Sizes sizes) {
    Reduce reduce = stage.reduce();
    if (reduce == null) {
      return new Pointwise();
    }
    if (reduce.sources().get(0).isEmpty()) {
      return new ItemPerOutput();
    }
    long length = Sizes.product(sizes.folded(reduce)).number();
    boolean manyOutputs = sizes.elements(reduce).number() >= MANY_OUTPUTS;
    boolean along = foldsAlongMemory(reduce, sizes);
    if (along ? length <= MAX_SERIAL_ALONG : length <= MAX_SERIAL_ACROSS || manyOutputs) {
      return new ItemPerOutput();
    }
    if (along && (length <= MAX_GROUP_FOLD || manyOutputs)) {
      return GroupPerOutput.folding(length);
    }
    return new TwoPass(along, GroupPerOutput.folding(TwoPass.parts(reduce, sizes).number()));
  }

  private static boolean foldsAlongMemory(Reduce reduce, Sizes sizes) {
    List<Term> lengths = sizes.lengths(reduce.sources().get(0));
    int axis = lengths.size() - 1;
    while (axis >= 0 && lengths.get(axis).isIndex(1)) {
      axis--;
    }
    return axis < 0 || reduce.axes().has(axis);
  }
}
