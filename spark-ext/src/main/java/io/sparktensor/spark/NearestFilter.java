package io.sparktensor.spark;

import org.jspecify.annotations.Nullable;

/** Narrows the stored rows that {@link Tensors#nearest} may give a query. It is immutable. */
public final class NearestFilter {
  /** Lets every stored row match. */
  public static final NearestFilter NONE = new NearestFilter(null, null, null);

  final @Nullable String equalOn;
  final @Nullable String differOn;
  final @Nullable Double threshold;

  private NearestFilter(
      @Nullable String equalOn, @Nullable String differOn, @Nullable Double threshold) {
    this.equalOn = equalOn;
    this.differOn = differOn;
    this.threshold = threshold;
  }

  /** Returns this, with matches that have the query's value in a column, such as a tenant. */
  public NearestFilter equalOn(String column) {
    return new NearestFilter(column, differOn, threshold);
  }

  /**
   * Returns this, with matches that have another value than the query in a column. In a self-join,
   * an id leaves out each row's own match.
   */
  public NearestFilter differOn(String column) {
    return new NearestFilter(equalOn, column, threshold);
  }

  /**
   * Returns this, with matches whose similarity is at least, or whose distance is at most, so much.
   */
  public NearestFilter threshold(double score) {
    return new NearestFilter(equalOn, differOn, score);
  }
}
