package io.sparktensor.gpu.search;

import java.util.stream.IntStream;

/**
 * Rules most pairs out in float32, so that few need their exact merit. Each vector is scaled and
 * gets {@link #EXTRA} more elements. The product of two such forms, however it is rounded, is at
 * least the {@link #floor} of the pair's merit. {@code search.cl} does the same.
 *
 * @param unit the largest norm of a query, in which dot and l2 measure both sides
 * @param error bounds the rounding of a product, as a share of the two norms
 */
record Screen(Measure measure, double unit, double error) {
  /** One adds the error bound, and the other what l2 takes off for the stored vector's norm. */
  static final int EXTRA = 2;

  /** Covers what underflows. */
  private static final double TINY = 1e-30;

  /** A stored vector that is longer could overflow, so it gets a product past any floor. */
  private static final double MAX_NORM = 1e15;

  private static final double MAX_FLOOR = 1e29;

  /** Below any product, yet finite, so that multiplying it by 0 gives no NaN. */
  private static final double MIN_FLOOR = -1e35;

  static Screen of(Measure measure, Vectors queries) {
    double unit = IntStream.range(0, queries.count()).mapToDouble(queries::norm).max().orElse(0);
    return new Screen(measure, unit > 0 ? unit : 1, (queries.length + 8) * 0x1p-23);
  }

  /** Writes a vector's form at {@code start}. {@code values} has room for its elements. */
  void form(
      Vectors vectors, int index, boolean isQuery, double[] values, float[] target, int start) {
    double norm = vectors.norm(index);
    double scale = 1 / (measure == Measure.COSINE && norm > 0 ? norm : unit);
    double scaled = norm * scale;
    boolean huge = scaled > MAX_NORM;
    double factor = huge ? 0 : scale;
    vectors.read(index, values);
    for (int i = 0; i < values.length; i++) {
      target[start + i] = (float) (values[i] * factor);
    }
    double lost = measure == Measure.L2 ? scaled * scaled * (0.5 - error) : 0;
    target[start + values.length] = (float) (isQuery ? error * scaled + TINY : huge ? 0 : scaled);
    target[start + values.length + 1] = (float) (isQuery ? 1 : huge ? 10 * MAX_FLOOR : TINY - lost);
  }

  /** Returns the least product that a pair of this merit can have. */
  float floor(double merit, double queryNorm) {
    double floor = measure == Measure.COSINE ? merit : merit / unit / unit;
    if (measure == Measure.L2) {
      double norm = queryNorm / unit;
      double distance = merit / unit;
      // The merit has been rounded too, in float64.
      double slack = error * 0x1p-28;
      floor = norm * norm * (0.5 - slack) - distance * distance * (0.5 + slack);
    }
    return (float) Math.max(MIN_FLOOR, Math.min(floor, MAX_FLOOR));
  }
}
