package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Input;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Product;
import io.sparktensor.kernels.ir.Reindex;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.Term;
import java.util.List;
import java.util.stream.LongStream;

/** The matrix product, with the rules of {@code numpy.matmul}. */
public final class Matrices {
  private Matrices() {}

  /** Each list has what {@link PackedMatrices} has prepared from that side, if anything. */
  public static Node multiply(Operand left, List<Node> ofLeft, Operand right, List<Node> ofRight) {
    DType dtype = Promotion.of(left, right);
    Shape first = left.tensor().shape();
    Shape second = right.tensor().shape();
    Shape shape = resultShape(first, second);
    int depth = first.length(first.rank() - 1);
    if (depth == 0 || shape.size() == 0) {
      return Arithmetic.filled(dtype, shape, 0);
    }
    DType working = working(dtype);
    Node a = Casts.cast(left.as(dtype), working);
    Node b = Casts.cast(right.as(dtype), working);
    Node product;
    if (isSharedMatrix(right) && second.length(1) > 1) {
      product =
          shared(a, b, Product.Right.SHARED, right.tensor().dtype() == dtype ? ofRight : List.of());
    } else if (isSharedMatrix(left) && first.length(0) > 1) {
      // (A B) is the transpose of (B' A'), which has the shared side on the right.
      product =
          swapped(
              shared(
                  swapped(b),
                  swapped(a),
                  Product.Right.SHARED_TRANSPOSED,
                  left.tensor().dtype() == dtype ? ofLeft : List.of()));
    } else {
      product =
          perRow(
              a.rank() == 1 ? Reindex.reshaping(a, Shape.of(1, depth)) : a,
              b.rank() == 1 ? Reindex.reshaping(b, Shape.of(depth, 1)) : b,
              dtype);
    }
    return Casts.cast(
        product.shape().equals(shape) ? product : Reindex.reshaping(product, shape), dtype);
  }

  private static Shape resultShape(Shape a, Shape b) {
    if (a.rank() == 0 || b.rank() == 0) {
      throw new TensorException(
          "shapes %s and %s need at least one axis each; to scale, use tensor_mul".formatted(a, b));
    }
    int depth = b.length(Math.max(b.rank() - 2, 0));
    if (a.length(a.rank() - 1) != depth) {
      throw new TensorException(
          "shapes %s and %s do not fit: a has %s columns, but b has %s rows"
              .formatted(a, b, a.length(a.rank() - 1), depth));
    }
    Shape stack;
    try {
      stack = Movement.broadcast(stack(a), stack(b));
    } catch (TensorException e) {
      throw new TensorException(
          "the leading axes of shapes %s and %s do not broadcast".formatted(a, b), e);
    }
    Shape lines = a.rank() == 1 ? stack : stack.followedBy(a.length(a.rank() - 2));
    return b.rank() == 1 ? lines : lines.followedBy(b.length(b.rank() - 1));
  }

  private static DType working(DType dtype) {
    if (!dtype.isFloat()) {
      return dtype.bytes() == Long.BYTES ? DType.INT64 : DType.INT32;
    }
    return dtype == DType.FLOAT64 ? DType.FLOAT64 : DType.FLOAT32;
  }

  private static boolean isSharedMatrix(Operand operand) {
    return operand.tensor() instanceof Input input && input.ordinal() < 0 && input.rank() == 2;
  }

  private static Node swapped(Node t) {
    int last = t.rank() - 1;
    if (last == 0) {
      return t;
    }
    long[] order = LongStream.range(0, t.rank()).toArray();
    order[last] = last - 1L;
    order[last - 1] = last;
    return Movement.transpose(t, Axes.of(order));
  }

  private static Node shared(Node a, Node b, Product.Right right, List<Node> prepared) {
    return prepared.isEmpty()
        ? new Product(a, b, right)
        : PackedMatrices.multiply(a, b, right, prepared);
  }

  private static Node perRow(Node a, Node b, DType factors) {
    Shape stack = Movement.broadcast(stack(a.shape()), stack(b.shape()));
    int lines = a.shape().length(a.rank() - 2);
    int depth = a.shape().length(a.rank() - 1);
    int columns = b.shape().length(b.rank() - 1);
    if (lines > 1 && columns > 1) {
      return new Product(
          Movement.broadcastTo(a, stack.followedBy(lines, depth)),
          Movement.broadcastTo(b, stack.followedBy(depth, columns)),
          Product.Right.PER_ROW,
          factors,
          null);
    }
    // With a vector, no element of the matrix is used twice, so this is a reduction.
    List<Node> sides =
        Movement.broadcastAll(columns == 1 ? List.of(a, swapped(b)) : List.of(swapped(a), b));
    Reduction r =
        new Reduction(
            sides.get(0),
            Axes.of(columns == 1 ? -1 : -2).orAll(sides.get(0).shape()),
            false,
            false);
    return a.dtype().isFloat()
        ? Sums.of(r, a.dtype(), sides, x -> List.of(x.get(0).times(x.get(1))), sums -> sums.get(0))
        : Sums.sum(r.over(Arithmetic.combine(sides.get(0), sides.get(1), Term::times)));
  }

  /** Returns the axes before a matrix's own two. */
  private static Shape stack(Shape shape) {
    return shape.leading(Math.max(shape.rank() - 2, 0));
  }
}
