package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.AxisSet;
import io.sparktensor.kernels.ir.Elements;
import io.sparktensor.kernels.ir.Elementwise;
import io.sparktensor.kernels.ir.Fold;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Product;
import io.sparktensor.kernels.ir.Reindex;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Select;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.Sort;
import io.sparktensor.kernels.ir.Term;
import io.sparktensor.kernels.ir.TopProducts;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** Operations on the order of elements. NaN is the largest, and -0.0 equals 0.0. */
public final class Sorts {
  /** Each rank that is selected costs a few passes, so past this many sorting is quicker. */
  private static final int MAX_SELECTED = 16;

  /** Gives the value that lies a {@code share} of the way between two neighbouring ranks. */
  private interface Between {
    Term of(Term below, Term above, Term share);
  }

  private Sorts() {}

  /** Returns the values and then the indices of at most {@code k} extreme elements. */
  public static List<Node> top(Node t, long k, long written, boolean largest) {
    int axis = Axes.resolve(written, t.shape());
    if (t instanceof Product product
        && product.bounds() != null
        && largest
        && axis == t.rank() - 1
        && k <= TopProducts.MAX_COUNT) {
      Node entries = new TopProducts(product, product.bounds(), (int) k);
      return List.of(
          Elementwise.of(
              t.dtype(),
              entries,
              entry -> Casts.fromBits(t.dtype(), entry.shiftRight(entry.like(Integer.SIZE)))),
          Elementwise.of(DType.INT64, entries, entry -> entry.and(entry.like(Integer.MAX_VALUE))));
    }
    Node indices = order(t, axis, (int) Math.min(k, t.shape().length(axis)), largest);
    return List.of(inLane(t, axis, indices), indices);
  }

  /** As {@code numpy.sort}, and stable. */
  public static Node sort(Node t, long written) {
    return inLane(t, Axes.resolve(written, t.shape()), argsort(t, written));
  }

  /** As {@code numpy.argsort}, and stable. */
  public static Node argsort(Node given, long written) {
    Node t = Movement.withAnAxis(given);
    int axis = Axes.resolve(written, t.shape());
    return order(t, axis, t.shape().length(axis), false);
  }

  private static Node order(Node t, int axis, int count, boolean reversed) {
    SortKeys keys = new SortKeys(t.dtype());
    return new Sort(keys.of(t, reversed), keys.bits(), axis, count);
  }

  /**
   * Returns keys that are equal for equal elements: of one float dtype, or of any integer dtypes.
   */
  static Node equalityKeys(Node t) {
    return t.dtype().isFloat() ? new SortKeys(t.dtype()).of(t, false) : Casts.cast(t, DType.INT64);
  }

  /** Interpolates linearly, as {@code numpy.quantile} does. The axes of {@code q} come first. */
  public static Node quantile(Reduction r, Operand q) {
    DType dtype = Promotion.ofMean(r.dtype());
    Node fractions = q.as(DType.FLOAT64);
    Shape kept = r.axes().reduced(false);
    Shape shape = fractions.shape().followedBy(kept.toLongs());
    Node result;
    if (shape.size() > 0 && r.axes().size() > 0) {
      result =
          Reindex.reshaping(
              quantile(lanes(r), Movement.flatten(fractions), highest(q), Sorts::linear), shape);
    } else if (shape.size() == 0 || r.skipNan()) {
      result = Arithmetic.filled(dtype, shape, Elements.floatBits(dtype, Double.NaN));
    } else {
      throw new TensorException(
          "shape " + r.t().shape() + " has no elements along the axes to reduce");
    }
    return Conditions.fractions(result, q, "tensor_quantile", Sorts::notAQuantile);
  }

  private static Term linear(Term below, Term above, Term share) {
    Term span = above.minus(below);
    return share
        .less(Term.real(Scalar.DOUBLE, 0.5))
        .select(below.plus(span.times(share)), above.minus(span.times(share.like(1).minus(share))));
  }

  /**
   * As {@code numpy.median}: the middle element, or the mean of two. Unlike a quantile it subtracts
   * nothing, so an infinity gives no NaN.
   */
  public static Node median(Reduction r) {
    DType dtype = Promotion.ofMean(r.dtype());
    Shape shape = r.axes().reduced(r.keepdims());
    if (r.t().isEmpty()) {
      return Arithmetic.filled(dtype, shape, Elements.floatBits(dtype, Double.NaN));
    }
    Scalar working = dtype == DType.FLOAT64 ? Scalar.DOUBLE : Scalar.FLOAT;
    Between middle =
        (below, above, share) -> {
          Term mean = below.to(working).plus(above.to(working)).times(Term.real(working, 0.5));
          return share.isNonZero().select(mean.to(Scalar.DOUBLE), below);
        };
    Node half = Arithmetic.filled(DType.FLOAT64, Shape.of(1), Double.doubleToLongBits(0.5));
    return Reindex.reshaping(quantile(lanes(r), half, 0.5, middle), shape);
  }

  /** Refuses a literal {@code q} that is out of range. A column's is checked as it is read. */
  public static Operand checkedQuantiles(Operand q) {
    Conditions.checkLiteralFractions(q, Sorts::notAQuantile);
    return q;
  }

  private static String notAQuantile(String value) {
    return "q is " + value + "; a quantile is from 0 to 1";
  }

  private static double highest(Operand q) {
    double[] known = Conditions.literalReals(q);
    return known == null ? 1 : Arrays.stream(known).filter(value -> value >= 0).max().orElse(1);
  }

  /** Returns the reduction as one along the middle of three axes. */
  private static Reduction lanes(Reduction r) {
    Shape shape = r.t().shape();
    int last = Integer.SIZE - 1 - Integer.numberOfLeadingZeros(r.axes().mask());
    int inner = new AxisSet(shape, -1 << (last + 1)).size();
    long[] order =
        IntStream.range(0, shape.rank())
            .boxed()
            .sorted(Comparator.comparing(axis -> r.axes().has(axis) || axis > last))
            .mapToLong(axis -> axis)
            .toArray();
    boolean inOrder = IntStream.range(0, order.length).allMatch(axis -> order[axis] == axis);
    int length = r.axes().size();
    Node t =
        Reindex.reshaping(
            inOrder ? r.t() : Movement.transpose(r.t(), Axes.of(order)),
            Shape.of(shape.size() / length / inner, length, inner));
    return new Reduction(t, Axes.of(1).orAll(t.shape()), false, r.skipNan());
  }

  private static Node quantile(Reduction r, Node fractions, double highest, Between between) {
    Node t = r.t();
    DType dtype = Promotion.ofMean(t.dtype());
    int length = t.shape().length(1);
    int needed = (int) Math.min(length, highest * (length - 1) + 2);
    SortKeys keys = new SortKeys(t.dtype());
    Shape shape = Shape.of(fractions.shape().size(), t.shape().length(0), t.shape().length(2));
    Node counts = Reindex.repeating(counts(r), shape, axis -> Term.axis(axis + 1));
    // A q out of range is refused later, and must not lead outside until then.
    Node place =
        Elementwise.of(
            DType.FLOAT64,
            Reindex.repeating(fractions, shape, axis -> Term.axis(0)),
            counts,
            (q, count) -> q.times(count.minus(count.like(1)).to(Scalar.DOUBLE)));
    // In each lane, the ranks below and above each place take turns.
    Shape ranked = t.shape().with(1, 2L * shape.length(0));
    UnaryOperator<Node> spread =
        each ->
            Reindex.repeating(
                each,
                ranked,
                axis ->
                    axis == 0 ? Term.axis(1).over(Term.index(2)) : Term.axis(axis == 1 ? 0 : 2));
    Node ranks =
        new Elementwise(
            DType.INT32,
            ranked,
            List.of(spread.apply(place), spread.apply(counts)),
            x -> {
              Term count = x.get(1);
              Term last = count.min(Term.parameter(needed).to(Scalar.INT)).minus(count.like(1));
              Term above = Term.axis(1).remainder(Term.index(2)).to(Scalar.INT);
              return x.get(0).to(Scalar.INT).min(last).plus(above).min(last).max(count.like(0));
            });
    Node all = keys.of(t, false);
    Node found =
        ranked.length(1) <= MAX_SELECTED
            ? new Select(all, keys.bits(), 1, ranks)
            : inLane(all, 1, inLane(new Sort(all, keys.bits(), 1, needed), 1, ranks));
    List<Node> sources = new ArrayList<>(List.of(place, counts));
    for (int side = 0; side < 2; side++) {
      Term rank = Term.axis(0).times(Term.index(2)).plus(Term.index(side));
      sources.add(
          Elementwise.of(
              DType.FLOAT64,
              Reindex.repeating(
                  found, shape, axis -> axis == 1 ? rank : Term.axis(axis == 0 ? 1 : 2)),
              keys::toDouble));
    }
    return new Elementwise(
        dtype,
        shape,
        sources,
        x -> {
          Term share = x.get(0).minus(Term.math("floor", x.get(0)));
          Term value = between.of(x.get(2), x.get(3), share);
          Term enough = Term.parameter(r.skipNan() ? 1 : length).to(Scalar.INT);
          return Casts.store(
              dtype, x.get(1).less(enough).select(Term.real(Scalar.DOUBLE, Double.NaN), value));
        });
  }

  /** Counts each lane's elements that are not NaN. */
  private static Node counts(Reduction r) {
    if (!r.dtype().isFloat()) {
      return Arithmetic.filled(DType.INT32, r.axes().reduced(false), r.axes().size());
    }
    return r.fold(
        DType.INT32,
        stored -> {
          Term one = Casts.value(r.dtype(), stored).isNan().not().to(Scalar.INT);
          return Fold.of(one.like(0), one, Term::plus, count -> count);
        });
  }

  private static Node inLane(Node t, int axis, Node picks) {
    return Reindex.gathering(t, picks, (place, pick) -> place == axis ? pick : Term.axis(place));
  }
}
