package io.sparktensor.gpu.search;

import io.sparktensor.kernels.TensorException;
import java.util.List;
import java.util.Locale;

/**
 * How near two vectors are. Inside a search a larger <em>merit</em> is always nearer, so that of a
 * distance is its negative. {@code search.cl} has these in the same order.
 */
public enum Measure {
  COSINE,
  DOT,
  L2,
  HAMMING;

  public static Measure of(String name) {
    for (Measure measure : values()) {
      if (measure.toString().equalsIgnoreCase(name)) {
        return measure;
      }
    }
    throw new TensorException("metric is '%s'; use one of %s".formatted(name, List.of(values())));
  }

  public boolean isDistance() {
    return this == L2 || this == HAMMING;
  }

  /** Puts a vector's length into words. That of packed bits counts bytes. */
  String describe(int length) {
    return this == HAMMING ? (long) length * Byte.SIZE + " bits" : "length " + length;
  }

  /** Turns a score into a merit, or back. It never gives -0.0. */
  public double convert(double value) {
    return isDistance() ? 0 - value : 0 + value;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
