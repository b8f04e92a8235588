package io.sparktensor.kernels.ir;

import io.sparktensor.kernels.DType;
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

  /** A longer sum of float32 would lose accuracy to its length. */
  private static final int MAX_PLAIN_DEPTH = 2048;

  private final Right right;
  private final boolean deep;

  public Product(Node a, Node b, Right right) {
    super(a.dtype(), a.shape().with(a.rank() - 1, b.shape().length(b.rank() - 1)), List.of(a, b));
    this.right = right;
    this.deep = a.dtype() == DType.FLOAT32 && a.shape().length(a.rank() - 1) > MAX_PLAIN_DEPTH;
  }

  /** Tells whether a schedule must add with more precision than the dtype has. */
  public boolean isDeep() {
    return deep;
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
    return 2 * right.ordinal() + (deep ? 1 : 0);
  }
}
