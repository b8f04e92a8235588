package io.sparktensor.kernels.ir;

import java.util.List;

/**
 * A matrix product in int32, int64, float32 or float64. Each <em>line</em> of {@code a}, a vector
 * along its last axis, is multiplied with a matrix of {@code b}. Every schedule adds in the order
 * of that axis, which is not empty, so tiling never changes a bit.
 */
public final class Product extends Node {
  /** What is known of {@code b}. */
  public enum Right {
    /** It has the rank and the leading axes of {@code a}. */
    PER_ROW,
    /** It is one matrix for all rows, stored row-major. */
    SHARED,
    /** It is one matrix for all rows, stored column-major. */
    SHARED_TRANSPOSED
  }

  private final Right right;

  public Product(Node a, Node b, Right right) {
    super(a.dtype(), a.shape().with(a.rank() - 1, b.shape().length(b.rank() - 1)), List.of(a, b));
    this.right = right;
  }

  public Right right() {
    return right;
  }

  @Override
  public List<Term> terms() {
    return List.of();
  }

  @Override
  @SuppressWarnings("EnumOrdinal") // never stored
  public int variant() {
    return right.ordinal();
  }
}
