package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.Elementwise;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Product;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorCores;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.kernels.ir.Term;
import io.sparktensor.kernels.ir.TopProducts;
import java.util.List;
import java.util.function.BinaryOperator;

/**
 * Constant matrices, prepared for tensor cores. Those multiply 16-bit floats as they are. Float32
 * vectors are scaled and rounded to float16, which gives bounds on their products.
 */
public final class PackedMatrices {
  private static final int MIN_COLUMNS = 16;

  /** With fewer, bounds would save little. */
  private static final int MIN_BOUNDED_COLUMNS = 512;

  /** The device holds the prepared forms beside the matrix. */
  private static final int MAX_BYTES = 512 << 20;

  /** Between these norms, products neither overflow nor lose much to underflow. */
  private static final double MIN_NORM = 0x1p-50;

  private static final double MAX_NORM = 0x1p60;

  private PackedMatrices() {}

  /** Tells whether a constant is worth preparing, if products add along this axis of it. */
  public static boolean suits(TensorType constant, int axis) {
    Shape shape = constant.shape();
    DType dtype = constant.dtype();
    return shape.rank() == 2
        && dtype.isFloat()
        && dtype != DType.FLOAT64
        && TensorCores.suitDepth(shape.length(axis))
        && shape.length(1 - axis) >= (dtype == DType.FLOAT32 ? MIN_BOUNDED_COLUMNS : MIN_COLUMNS)
        && constant.bytes() <= MAX_BYTES;
  }

  /** Gives the packed matrix. For float32, its columns' norms and the columns themselves follow. */
  public static List<Node> prepare(Node matrix, int axis) {
    Node columns = Movement.transpose(matrix, Axes.of(1 - axis, axis));
    if (matrix.dtype() != DType.FLOAT32) {
      return List.of(padded(columns));
    }
    Node norms = norms(columns);
    return List.of(padded(rounded(columns, norms)), norms, columns);
  }

  /**
   * Gives the product of float32 lines with a matrix {@code b}, of which {@code prepared} was made.
   */
  static Product multiply(Node a, Node b, Product.Right right, List<Node> prepared) {
    Node packed = prepared.get(0);
    return prepared.size() == 1
        ? onTensorCores(a, packed)
        : new Product(a, b, right, a.dtype(), bounds(a, packed, prepared.get(1), prepared.get(2)));
  }

  private static Product onTensorCores(Node a, Node packed) {
    return new Product(
        Casts.cast(a, DType.FLOAT32), packed, Product.Right.PACKED, packed.dtype(), null);
  }

  private static TopProducts.Bounds bounds(Node a, Node packed, Node columnNorms, Node columns) {
    Node norms = norms(a);
    Node scaled = onTensorCores(rounded(a, norms), packed);
    Shape shape = scaled.shape();
    List<Node> sources =
        List.of(
            scaled,
            Movement.broadcastTo(norms, shape),
            Movement.broadcastTo(Movement.flatten(columnNorms), shape));
    int depth = columns.shape().length(1);
    // The product that is to be bounded is rounded too, once for each addend.
    double error = TensorCores.error(depth) + depth * 0x1p-23;
    return new TopProducts.Bounds(
        columns, bound(sources, error, Term::minus), bound(sources, error, Term::plus));
  }

  private static Node bound(List<Node> sources, double error, BinaryOperator<Term> widen) {
    Term bits = Term.parameter(Float.floatToIntBits((float) error));
    return new Elementwise(
        DType.FLOAT32,
        sources.get(0).shape(),
        sources,
        x ->
            widen
                .apply(
                    x.get(0).times(real(1 / TensorCores.NORM / TensorCores.NORM)),
                    Casts.fromBits(DType.FLOAT32, bits))
                .times(x.get(1).times(x.get(2))));
  }

  /** Gives at least each vector's norm. It is 0 for a zero vector, and NaN past the largest. */
  private static Node norms(Node vectors) {
    return Elementwise.of(
        DType.FLOAT32,
        CosineProducts.norms(vectors),
        exact -> {
          Term norm = exact.to(Scalar.FLOAT);
          return norm.less(real(MAX_NORM))
              .select(exact.isNonZero().select(norm.max(real(MIN_NORM)), norm), real(Double.NaN));
        });
  }

  private static Node rounded(Node vectors, Node norms) {
    return Elementwise.of(
        DType.FLOAT16,
        vectors,
        Movement.broadcastTo(norms, vectors.shape()),
        (x, norm) ->
            Casts.store(
                DType.FLOAT16, x.times(real(TensorCores.NORM).over(norm.max(real(MIN_NORM))))));
  }

  private static Node padded(Node vectors) {
    return Pads.padToMultiple(
        vectors, -1, TensorCores.SLICE, WeakNumber.literal("tensor_matmul", DType.INT32, 0));
  }

  private static Term real(double value) {
    return Term.real(Scalar.FLOAT, value);
  }
}
