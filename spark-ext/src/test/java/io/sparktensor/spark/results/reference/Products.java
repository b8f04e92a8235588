package io.sparktensor.spark.results.reference;

import static io.sparktensor.spark.results.reference.Rearrangements.spliced;

import io.sparktensor.kernels.DType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.DoubleBinaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The functions that fold two lanes into one element. */
final class Products {
  private interface Fold {
    Element apply(DType dtype, List<Element> xs, List<Element> ys);
  }

  private Products() {}

  static NaiveTensor matmul(Arguments arguments) {
    DType dtype = Promotion.of(arguments.get("a"), arguments.get("b"));
    NaiveTensor a = arguments.tensor("a").cast(dtype);
    NaiveTensor b = arguments.tensor("b").cast(dtype);
    Refusal.unless(a.rank() > 0 && b.rank() > 0, "a side has no axis");
    NaiveTensor left = a.rank() > 1 ? a : a.reshape(1, a.count());
    NaiveTensor right = b.rank() > 1 ? b : b.reshape(b.count(), 1);
    Refusal.unless(left.size(-1) == right.size(-2), "the inner sizes differ");
    int[] batch =
        Broadcast.shape(
            List.of(
                Arrays.copyOf(left.shape(), left.rank() - 2),
                Arrays.copyOf(right.shape(), right.rank() - 2)));
    int row = batch.length;
    int column = row + 1;
    int[] shape = spliced(batch, row, row, left.size(-2), right.size(-1));
    NaiveTensor product =
        new NaiveTensor(
            dtype,
            shape,
            index -> {
              List<Element> xs = new ArrayList<>();
              List<Element> ys = new ArrayList<>();
              for (int k = 0; k < left.size(-1); k++) {
                xs.add(Broadcast.get(left, spliced(index, column, column + 1, k)));
                ys.add(Broadcast.get(right, spliced(index, row, row + 1, k)));
              }
              return dot(dtype, xs, ys);
            });
    return product.reshape(
        IntStream.range(0, shape.length)
            .filter(k -> (k != row || a.rank() > 1) && (k != column || b.rank() > 1))
            .map(k -> shape[k])
            .toArray());
  }

  static NaiveTensor cosineSimilarity(Arguments arguments) {
    return alongAxis(arguments, Products::cosine);
  }

  static NaiveTensor l2Distance(Arguments arguments) {
    return alongAxis(arguments, Products::distance);
  }

  private static NaiveTensor alongAxis(Arguments arguments, Fold fold) {
    DType dtype = Promotion.ofMean(Promotion.of(arguments.get("a"), arguments.get("b")));
    NaiveTensor a = Broadcast.pairs(arguments, dtype, (x, y) -> x);
    NaiveTensor b = Broadcast.pairs(arguments, dtype, (x, y) -> y);
    int axis = Arguments.axis(arguments.integer("axis", -1), a.rank());
    return new NaiveTensor(
        dtype,
        spliced(a.shape(), axis, axis + 1),
        index -> {
          int[] start = spliced(index, axis, axis, 0);
          return fold.apply(dtype, a.lane(start, axis), b.lane(start, axis));
        });
  }

  private static Element dot(DType dtype, List<Element> xs, List<Element> ys) {
    if (dtype.isFloat()) {
      return FloatFolds.dot(dtype, pairs(xs, ys, (x, y) -> x * y));
    }
    long sum =
        IntStream.range(0, xs.size()).mapToLong(k -> xs.get(k).bits() * ys.get(k).bits()).sum();
    return Element.ofBits(DType.INT64, sum).cast(dtype);
  }

  private static Element cosine(DType dtype, List<Element> xs, List<Element> ys) {
    if (isZero(xs) || isZero(ys)) {
      Undecided.unless(
          Stream.concat(xs.stream(), ys.stream()).allMatch(x -> Double.isFinite(x.low())),
          "a zero vector meets one that is not finite");
      return Element.between(dtype, 0, 0);
    }
    Element norms = Arithmetic.floats(norm(dtype, xs), norm(dtype, ys), (x, y) -> x * y);
    return quotient(dtype, dot(FloatFolds.accumulator(dtype), xs, ys), norms);
  }

  /** The differences may be rounded to the dtype, as in {@code norm(a - b)}. */
  private static Element distance(DType dtype, List<Element> xs, List<Element> ys) {
    Element norm = FloatFolds.l2Norm(FloatFolds.accumulator(dtype), pairs(xs, ys, (x, y) -> x - y));
    return Element.around(dtype, norm.low(), norm.high(), Formats.unitRoundoff(dtype), 0);
  }

  static boolean isZero(List<Element> xs) {
    return xs.stream().allMatch(x -> x.greatestMagnitude() == 0);
  }

  /** The length of a vector that is not zero, before it is rounded to the dtype. */
  static Element norm(DType dtype, List<Element> xs) {
    return FloatFolds.l2Norm(FloatFolds.accumulator(dtype), xs);
  }

  /** Allows one rounding more than a division takes, for multiplying by the reciprocal. */
  static Element quotient(DType dtype, Element x, Element divisor) {
    Undecided.unless(!divisor.mayBeZero(), "the length may underflow");
    Element ratio = Arithmetic.floats(x.cast(DType.FLOAT64), divisor, (a, b) -> a / b);
    return Element.around(
        dtype,
        ratio.low(),
        ratio.high(),
        2 * FloatFolds.roundoff(dtype),
        Formats.tiniest(FloatFolds.accumulator(dtype)));
  }

  private static List<Element> pairs(
      List<Element> xs, List<Element> ys, DoubleBinaryOperator operator) {
    return IntStream.range(0, xs.size())
        .mapToObj(k -> Arithmetic.floats(xs.get(k).cast(DType.FLOAT64), ys.get(k), operator))
        .toList();
  }
}
