package io.sparktensor.kernels.ir;

/** The sizes and the rounding of {@code tensor_cores.cl}. */
public final class TensorCores {
  /** A tile has this many lines and columns, and its work-group this many work-items. */
  public static final int TILE = 128;

  /** Vectors are padded to a multiple of this many elements. */
  public static final int SLICE = 32;

  /**
   * The sums are truncated, not rounded. Up to this depth an H100 loses less by that than the last
   * bit of a float16; {@link #error} allows for more.
   */
  private static final int MAX_DEPTH = 1 << 14;

  /**
   * The norm that vectors are scaled to. It keeps all that matters of them out of the subnormals.
   */
  public static final double NORM = 0x1p14;

  private TensorCores() {}

  public static boolean suitDepth(long depth) {
    return depth >= SLICE && depth <= MAX_DEPTH;
  }

  /**
   * Bounds the error of a product of two scaled vectors, as a share of their norms. Each is rounded
   * to float16. Each addend may lose two units in the last place of a float32, which is twice what
   * has been measured, since NVIDIA does not specify it. The rest covers flushed subnormals, and a
   * few steps in float32 before and after.
   */
  public static double error(int depth) {
    return 0x1p-10 + (depth + 32) * 0x1p-22;
  }
}
