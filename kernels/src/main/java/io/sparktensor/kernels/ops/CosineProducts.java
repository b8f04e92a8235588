package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.Elementwise;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Product;
import io.sparktensor.kernels.ir.Reindex;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.kernels.ir.Term;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Cosines with each row of a constant matrix, by float32 matrix products, since most GPUs are slow
 * at float64. A power of two scales each vector to a norm just below 2^11, and its elements are
 * split into whole numbers and fractions. Sums of products of the whole numbers stay below 2^24, so
 * they are exact. Only the products with fractions are rounded, and they are far smaller.
 */
public final class CosineProducts {
  /** Fewer vectors would leave a product's tiles mostly empty. */
  private static final int MIN_VECTORS = 16;

  private static final int WHOLE_BITS = 11;

  /** The norm of a float32 vector that is finite and not zero has a smaller exponent. */
  private static final int MAX_EXPONENT = 200;

  /** Scaled vectors, and their two parts. */
  private record Split(Node scaled, Node whole, Node fraction) {
    static Split of(Node vectors, Node norms) {
      Node scaled =
          Elementwise.of(
              DType.FLOAT32,
              Casts.cast(vectors, DType.FLOAT32),
              Movement.broadcastTo(norms, vectors.shape()),
              CosineProducts::scaled);
      Node whole = Elementwise.of(DType.FLOAT32, scaled, x -> Term.math("rint", x));
      return new Split(scaled, whole, Elementwise.of(DType.FLOAT32, scaled, whole, Term::minus));
    }
  }

  private CosineProducts() {}

  /** Tells whether a constant is worth preparing with {@link #norms}. */
  public static boolean suits(TensorType constant) {
    Shape shape = constant.shape();
    return shape.rank() == 2
        && shape.length(0) >= MIN_VECTORS
        && shape.size() > 0
        && holds(DType.FLOAT32, constant.dtype());
  }

  /** Gives the float64 norm of each vector along the last axis, which stays. */
  public static Node norms(Node t) {
    return Sums.of(
        new Reduction(t, Axes.of(-1).orAll(t.shape()), true, false),
        DType.FLOAT64,
        List.of(t),
        x -> List.of(x.get(0).times(x.get(0))),
        sums -> Term.math("sqrt", sums.get(0)));
  }

  /** Returns null unless each of {@code vectors} meets each row of {@code matrix}. */
  static @Nullable Node of(Node vectors, Node matrix, Node matrixNorms, long axis) {
    DType dtype = vectors.dtype();
    Shape shape = Movement.broadcast(vectors.shape(), matrix.shape());
    int last = vectors.rank() - 1;
    boolean allPairs =
        last >= 0
            && vectors.shape().length(last) == matrix.shape().length(1)
            && (last == 0 || vectors.shape().length(last - 1) == 1)
            && Axes.resolve(axis, shape) == shape.rank() - 1;
    if (!allPairs || vectors.isEmpty() || dtype == DType.FLOAT64 || !holds(dtype, matrix.dtype())) {
      return null;
    }
    Node norms = norms(vectors);
    Split a = Split.of(vectors, norms);
    Split b = Split.of(matrix, matrixNorms);
    Node exact = dots(a.whole(), b.whole());
    Node cosines =
        new Elementwise(
            dtype,
            exact.shape(),
            List.of(
                exact,
                dots(a.whole(), b.fraction()),
                dots(a.fraction(), b.scaled()),
                Movement.broadcastTo(norms, exact.shape()),
                Movement.broadcastTo(Movement.flatten(matrixNorms), exact.shape())),
            x -> {
              Term dot = x.get(0).to(Scalar.DOUBLE).plus(x.get(1).plus(x.get(2)).to(Scalar.DOUBLE));
              return Casts.store(
                  dtype, Similarity.cosine(dot, scaledNorm(x.get(3)), scaledNorm(x.get(4))));
            });
    return Reindex.reshaping(cosines, Axes.of(-1).orAll(shape).reduced(false));
  }

  private static boolean holds(DType wide, DType narrow) {
    return Promotion.of(wide, narrow) == wide;
  }

  private static Node dots(Node vectors, Node matrix) {
    return new Product(
        vectors, Movement.transpose(matrix, Axes.of(1, 0)), Product.Right.SHARED_TRANSPOSED);
  }

  /** Returns the power of two that brings a norm just below 2^{@link #WHOLE_BITS}. */
  private static Term exponent(Term norm) {
    Term bits = Term.intrinsic("doubleToBits", Scalar.LONG, norm);
    Term biased = bits.shiftRight(bits.like(52)).to(Scalar.INT);
    Term exponent = biased.like(WHOLE_BITS - 1 + Double.MAX_EXPONENT).minus(biased);
    return exponent.max(biased.like(-MAX_EXPONENT)).min(biased.like(MAX_EXPONENT));
  }

  /** Takes two steps, since the factor may lie outside the range of float32. */
  private static Term scaled(Term x, Term norm) {
    Term exponent = exponent(norm);
    Term half = exponent.shiftRight(exponent.like(1));
    return x.times(power(half)).times(power(exponent.minus(half)));
  }

  private static Term scaledNorm(Term norm) {
    Term biased =
        exponent(norm).to(Scalar.LONG).plus(Term.integer(Scalar.LONG, Double.MAX_EXPONENT));
    return norm.times(Casts.fromBits(DType.FLOAT64, biased.shiftLeft(biased.like(52))));
  }

  private static Term power(Term exponent) {
    Term biased = exponent.plus(exponent.like(Float.MAX_EXPONENT));
    return Casts.fromBits(DType.FLOAT32, biased.shiftLeft(biased.like(23)));
  }
}
