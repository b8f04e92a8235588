package io.sparktensor.kernels.ir;

import io.sparktensor.kernels.DType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A matrix product in int32, int64, float32 or float64. Each <em>line</em> of {@code a}, a vector
 * along its last axis, is multiplied with a matrix of {@code b}. That axis is not empty. Every
 * schedule but that of tensor cores adds in its order, so tiling never changes a bit.
 */
public final class Product extends Node {
  /** What is known of {@code b}. */
  public enum Right {
    /** It has the rank and the leading axes of {@code a}. */
    PER_ROW,
    /** It is one matrix for all rows, stored row-major. */
    SHARED,
    /** It is one matrix for all rows, stored column-major. */
    SHARED_TRANSPOSED,
    /**
     * It is a constant for tensor cores: the transpose of the matrix, in the dtype of the factors,
     * and padded with zeros to whole {@linkplain TensorCores#SLICE slices}.
     */
    PACKED
  }

  /** A longer sum of float32 would lose accuracy to its length. */
  private static final int MAX_PLAIN_DEPTH = 2048;

  private final Right right;
  private final DType factors;
  private final TopProducts.@Nullable Bounds bounds;
  private final boolean deep;

  public Product(Node a, Node b, Right right) {
    this(a, b, right, a.dtype(), null);
  }

  /** The dtype {@code factors} holds every element of both sides. */
  public Product(Node a, Node b, Right right, DType factors, TopProducts.@Nullable Bounds bounds) {
    super(
        a.dtype(),
        a.shape().with(a.rank() - 1, b.shape().length(right == Right.PACKED ? 0 : b.rank() - 1)),
        List.of(a, b));
    this.right = right;
    this.factors = factors.isFloat() ? factors : a.dtype();
    this.bounds = bounds;
    this.deep = a.dtype() == DType.FLOAT32 && a.shape().length(a.rank() - 1) > MAX_PLAIN_DEPTH;
  }

  /** Tells whether a schedule must add with more precision than the dtype has. */
  public boolean isDeep() {
    return deep;
  }

  public Right right() {
    return right;
  }

  public DType factors() {
    return factors;
  }

  /** Returns bounds that cost far less than this product, if there are any. */
  public TopProducts.@Nullable Bounds bounds() {
    return bounds;
  }

  @Override
  public List<Term> terms() {
    return List.of();
  }

  @Override
  @SuppressWarnings("EnumOrdinal") // never stored
  public int variant() {
    return 2 * (factors.ordinal() * Right.values().length + right.ordinal()) + (deep ? 1 : 0);
  }
}
