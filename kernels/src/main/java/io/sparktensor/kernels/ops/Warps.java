package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Elementwise;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Reindex;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.Term;
import java.util.ArrayList;
import java.util.List;
import java.util.function.DoubleUnaryOperator;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Samples axes 0 and 1 at computed positions, as {@code scipy.ndimage.affine_transform} does. */
public final class Warps {
  /** How a value between elements is found. */
  public enum Method {
    NEAREST,
    BILINEAR
  }

  private Warps() {}

  public static Node affine(
      Node t, Node matrix, long @Nullable [] size, Method method, WeakNumber value) {
    requirePlane(t);
    if (!matrix.shape().equals(Shape.of(2, 3))) {
      throw new TensorException(
          "matrix has shape %s; give 2 rows of 3 numbers".formatted(matrix.shape()));
    }
    Shape shape = size == null ? t.shape() : t.shape().with(0, size[0]).with(1, size[1]);
    Node numbers = Elementwise.stored(Casts.cast(matrix, DType.FLOAT64));
    IntFunction<Node> positions =
        axis ->
            new Elementwise(
                DType.FLOAT64,
                shape,
                IntStream.range(3 * axis, 3 * axis + 3)
                    .<Node>mapToObj(i -> Reindex.atPosition(numbers, shape, Term.index(i)))
                    .toList(),
                x ->
                    x.get(2)
                        .plus(x.get(0).times(coordinate(0)))
                        .plus(x.get(1).times(coordinate(1))));
    return sample(t, positions.apply(0), positions.apply(1), method, value);
  }

  public static Node rotate(Node t, WeakNumber degrees, Method method, WeakNumber value) {
    requirePlane(t);
    Term cosine = ofAngle(degrees, angle -> sine(angle + 90));
    Term sine = ofAngle(degrees, Warps::sine);
    Term down = coordinate(0).minus(centre(t, 0));
    Term across = coordinate(1).minus(centre(t, 1));
    Term row = centre(t, 0).plus(cosine.times(down)).plus(sine.times(across));
    Term column = centre(t, 1).minus(sine.times(down)).plus(cosine.times(across));
    return sample(
        t,
        new Elementwise(DType.FLOAT64, t.shape(), List.of(), none -> row),
        new Elementwise(DType.FLOAT64, t.shape(), List.of(), none -> column),
        method,
        value);
  }

  private static Term ofAngle(WeakNumber degrees, DoubleUnaryOperator function) {
    return Casts.fromBits(
        DType.FLOAT64,
        Term.rowValue(
            Scalar.LONG,
            degrees.map(
                bits -> {
                  if (!Double.isFinite(degrees.real(bits))) {
                    throw new TensorException(
                        "degrees is %s; give a finite number".formatted(degrees.text(bits)));
                  }
                  return Double.doubleToLongBits(function.applyAsDouble(degrees.real(bits) % 360));
                })));
  }

  /** Is exact at right angles, so that a square's elements land on each other. */
  private static double sine(double degrees) {
    double sine = StrictMath.sin(Math.toRadians(degrees));
    return degrees % 90 == 0 ? Math.rint(sine) : sine;
  }

  private static Term centre(Node t, int axis) {
    return Term.parameter(t.shape().length(axis) - 1L)
        .to(Scalar.DOUBLE)
        .times(Term.real(Scalar.DOUBLE, 0.5));
  }

  private static Term coordinate(int axis) {
    return Term.axis(axis).to(Scalar.DOUBLE);
  }

  private static void requirePlane(Node t) {
    if (t.rank() < 2) {
      throw new TensorException(
          "shape %s has no rows and columns; give two axes or more".formatted(t.shape()));
    }
  }

  private static Node sample(Node t, Node rows, Node columns, Method method, WeakNumber value) {
    DType dtype = t.dtype();
    Term fill = value.asFill(dtype);
    if (method == Method.NEAREST) {
      return element(t, List.of(whole(t, 0, rows, 0.5), whole(t, 1, columns, 0.5)), 0, 0, fill);
    }
    if (dtype == DType.BOOL) {
      throw new TensorException(
          "bilinear cannot interpolate bool; use method 'nearest', or tensor_cast first");
    }
    DType real = WeightedSums.isWide(dtype) ? DType.FLOAT64 : DType.FLOAT32;
    List<Node> corner = List.of(whole(t, 0, rows, 0), whole(t, 1, columns, 0));
    List<Node> sources = new ArrayList<>(List.of(rows, columns));
    for (int i = 0; i < 4; i++) {
      sources.add(Casts.cast(element(t, corner, i / 2, i % 2, fill), real));
    }
    Node mixed =
        new Elementwise(
            real,
            rows.shape(),
            sources,
            x ->
                mix(
                    mix(x.get(2), x.get(3), x.get(1)),
                    mix(x.get(4), x.get(5), x.get(1)),
                    x.get(0)));
    return WeightedSums.rounded(mixed, dtype);
  }

  /** Rounds positions down. Those far outside, and NaN, go to where no neighbour is inside. */
  private static Node whole(Node t, int axis, Node positions, double shift) {
    Term end = Term.parameter(t.shape().length(axis)).to(Scalar.DOUBLE);
    return Elementwise.of(
        DType.INT32,
        positions,
        x -> {
          Term floor = Term.math("floor", shift == 0 ? x : x.plus(Term.real(Scalar.DOUBLE, shift)));
          return x.like(-2).less(floor).and(floor.less(end)).select(floor, end).to(Scalar.INT);
        });
  }

  /** Reads a neighbour of each corner, or gives {@code fill} where that is outside. */
  private static Node element(Node t, List<Node> corner, int down, int across, Term fill) {
    List<Term> steps = List.of(Term.index(down), Term.index(across));
    IntFunction<Term> last = axis -> Term.parameter(t.shape().length(axis) - 1L);
    List<Term> lasts = List.of(last.apply(0), last.apply(1));
    Node nearest =
        Reindex.gathering(
            t,
            corner,
            (axis, at) ->
                axis < 2
                    ? at.get(axis).plus(steps.get(axis)).max(Term.index(0)).min(lasts.get(axis))
                    : Term.axis(axis));
    return new Elementwise(
        t.dtype(),
        nearest.shape(),
        List.of(corner.get(0), corner.get(1), nearest),
        x -> {
          IntFunction<Term> inside =
              axis -> {
                Term at = x.get(axis).to(Scalar.INDEX).plus(steps.get(axis));
                return Term.index(0).lessOrEqual(at).and(at.lessOrEqual(lasts.get(axis)));
              };
          return inside.apply(0).and(inside.apply(1)).select(x.get(2), fill);
        });
  }

  /** An element of weight 0 does not count, even if it is NaN, and equal elements mix exactly. */
  private static Term mix(Term before, Term after, Term position) {
    Term fraction = position.minus(Term.math("floor", position));
    Term share = fraction.to(before.type());
    Term mixed =
        before.times(fraction.like(1).minus(fraction).to(before.type())).plus(after.times(share));
    return share.like(0).less(share).and(before.equalTo(after).not()).select(mixed, before);
  }
}
