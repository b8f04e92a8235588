package io.sparktensor.kernels.ir;

import io.sparktensor.kernels.DType;
import java.util.ArrayList;
import java.util.List;

/**
 * The discrete Fourier transform of each lane, for a length that is short and has small factors.
 * Its sources are the real and the imaginary parts, of shape [lanes, length]. Its result holds the
 * two parts of each frequency side by side.
 */
public final class Fourier extends Node {
  /** A lane must fit a GPU's local memory, and two a CPU's second-level cache. */
  private static final int MAX_GPU_LANE_BYTES = 1 << 14;

  private static final int MAX_CPU_LANE_BYTES = 1 << 18;

  private static final int MAX_RADIX = 8;

  private final int length;
  private final boolean ofReals;

  /**
   * @param ofReals whether the sources are the even and the odd samples of a real signal, whose
   *     {@code length + 1} frequencies are then the result
   * @param lanes the result's axes before those of the frequencies and the parts
   */
  public Fourier(Node real, Node imaginary, boolean ofReals, Shape lanes) {
    super(
        real.dtype(),
        lanes.followedBy(real.shape().length(1) + (ofReals ? 1L : 0L), 2),
        List.of(real, imaginary));
    requireShape(List.of(real, imaginary), Shape.of(lanes.size(), real.shape().length(1)));
    this.length = real.shape().length(1);
    this.ofReals = ofReals;
  }

  public static int maxLength(DType dtype, boolean onGpu) {
    return (onGpu ? MAX_GPU_LANE_BYTES : MAX_CPU_LANE_BYTES) / 2 / dtype.bytes();
  }

  /** Returns the factors of a length that have a butterfly, the largest first. */
  public static List<Integer> radices(int length) {
    List<Integer> radices = new ArrayList<>();
    int rest = length;
    for (int radix = MAX_RADIX; radix > 1; radix--) {
      for (; rest % radix == 0; rest /= radix) {
        radices.add(radix);
      }
    }
    return radices;
  }

  /** Tells whether a length is the product of its {@link #radices}. */
  public static boolean isSmooth(int length) {
    return radices(length).stream().reduce(1, Math::multiplyExact) == length;
  }

  public int length() {
    return length;
  }

  public boolean ofReals() {
    return ofReals;
  }

  @Override
  public List<Term> terms() {
    return List.of();
  }

  @Override
  public int variant() {
    return length << 1 | (ofReals ? 1 : 0);
  }
}
