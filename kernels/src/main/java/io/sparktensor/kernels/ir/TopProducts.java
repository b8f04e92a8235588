package io.sparktensor.kernels.ir;

import io.sparktensor.kernels.DType;
import java.util.List;

/**
 * The largest elements of each line of a float32 {@link Product}, as a {@link Sort} would order
 * them. Only those are computed that their bounds do not rule out. An element of the result has the
 * product's bits in its high half, and the column in its low one.
 */
public final class TopProducts extends Node {
  public static final int MAX_COUNT = 64;

  /**
   * What is known of a product without computing it.
   *
   * @param columns the right side, transposed
   * @param low at most the product; NaN where nothing is known
   * @param high at least the product, and NaN where {@code low} is
   */
  public record Bounds(Node columns, Node low, Node high) {}

  private final boolean deep;

  /** {@code count} is at most the number of columns. */
  public TopProducts(Product product, Bounds bounds, int count) {
    super(
        DType.INT64,
        product.shape().with(product.rank() - 1, count),
        List.of(product.sources().get(0), bounds.columns(), bounds.low(), bounds.high()));
    this.deep = product.isDeep();
  }

  /** See {@link Product#isDeep}. */
  public boolean isDeep() {
    return deep;
  }

  @Override
  public List<Term> terms() {
    return List.of();
  }

  @Override
  public int variant() {
    return deep ? 1 : 0;
  }
}
