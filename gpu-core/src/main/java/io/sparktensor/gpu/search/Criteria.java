package io.sparktensor.gpu.search;

import io.sparktensor.kernels.TensorException;
import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * Which stored vectors a query gets.
 *
 * @param floor the least merit of a match
 * @param distinct whether a match's identity must differ from its query's
 */
public record Criteria(Measure measure, int k, double floor, boolean distinct)
    implements Serializable {
  public static final int MAX_K = 100_000;

  /** {@code threshold} is the worst score that a match may have, if there is one. */
  public static Criteria of(Measure measure, long k, @Nullable Double threshold, boolean distinct) {
    if (k < 1 || k > MAX_K) {
      throw new TensorException("k is %s; it must be from 1 to %s".formatted(k, MAX_K));
    }
    if (threshold != null && threshold.isNaN()) {
      throw new TensorException("threshold is NaN");
    }
    return new Criteria(
        measure,
        (int) k,
        threshold == null ? Double.NEGATIVE_INFINITY : measure.convert(threshold),
        distinct);
  }
}
