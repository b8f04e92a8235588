package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.Elements;
import io.sparktensor.kernels.ir.Elementwise;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Term;
import java.util.List;
import java.util.Objects;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Comparing and choosing, element by element. */
public final class Comparisons {
  /** How two elements compare. Beside a NaN, neither holds. */
  public record Relation(Term less, Term equal) {
    public Term lessOrEqual() {
      return less.or(equal);
    }
  }

  private Comparisons() {}

  public static Node compare(Operand a, Operand b, Function<Relation, Term> holds) {
    List<Node> sides = Movement.broadcastAll(comparable(a, b));
    Node x = sides.get(0);
    Node y = sides.get(1);
    return Elementwise.of(
        DType.BOOL,
        x,
        y,
        (p, q) -> Casts.store(DType.BOOL, holds.apply(order(x.dtype(), p, y.dtype(), q))));
  }

  /** Floats meet in their common dtype. Integers keep their own, and compare exactly. */
  static List<Node> comparable(Operand a, Operand b) {
    if (!a.dtype().isFloat() && !b.dtype().isFloat()) {
      return List.of(a.tensor(), b.tensor());
    }
    DType dtype = Promotion.of(a, b);
    return List.of(a.as(dtype), b.as(dtype));
  }

  static Relation order(DType left, Term storedLeft, DType right, Term storedRight) {
    Term x = Casts.value(left, storedLeft);
    Term y = Casts.value(right, storedRight);
    if (x.type() != y.type()) {
      x = x.to(Scalar.LONG);
      y = y.to(Scalar.LONG);
    }
    if (left != DType.UINT64 && right != DType.UINT64) {
      return new Relation(x.less(y), x.equalTo(y));
    }
    Term yHigh = isPastInt64(right, y);
    Term sameHalf = isPastInt64(left, x).equalTo(yHigh);
    return new Relation(sameHalf.select(x.less(y), yHigh), sameHalf.and(x.equalTo(y)));
  }

  private static Term isPastInt64(DType dtype, Term value) {
    return dtype == DType.UINT64 ? value.less(value.like(0)) : Term.integer(Scalar.BOOL, 0);
  }

  /** NaN wins. */
  public static Node extreme(Operand a, Operand b, BinaryOperator<Term> pick) {
    DType dtype = Promotion.of(a, b);
    return extreme(a.as(dtype), b.as(dtype), pick);
  }

  private static Node extreme(Node a, Node b, BinaryOperator<Term> pick) {
    DType dtype = a.dtype();
    return Arithmetic.combine(
        a,
        b,
        (x, y) ->
            Casts.ordered(dtype, pick.apply(Casts.ordered(dtype, x), Casts.ordered(dtype, y))));
  }

  /**
   * As in NumPy, {@code high} wins over {@code low}, and a bound that t's dtype cannot reach is
   * none.
   */
  public static Node clip(Node t, @Nullable Operand low, @Nullable Operand high) {
    DType dtype =
        Promotion.ofAll(
            Stream.of(new Operand.Strong(t), low, high).filter(Objects::nonNull).toList());
    Node cast = Casts.cast(t, dtype);
    Node raised = low == null ? cast : extreme(cast, bound(low, dtype, false), Term::max);
    return high == null ? raised : extreme(raised, bound(high, dtype, true), Term::min);
  }

  private static Node bound(Operand bound, DType dtype, boolean upper) {
    if (bound instanceof WeakNumber number && !dtype.isFloat() && dtype != DType.BOOL) {
      long most = dtype == DType.UINT64 ? Long.MAX_VALUE : Elements.max(dtype);
      return number.as(
          dtype, value -> upper ? Math.min(value, most) : Math.max(value, Elements.min(dtype)));
    }
    return bound.as(dtype);
  }

  public static Node where(Node condition, Operand a, Operand b) {
    DType dtype = Promotion.of(a, b);
    List<Node> sources = Movement.broadcastAll(List.of(condition, a.as(dtype), b.as(dtype)));
    return new Elementwise(
        dtype,
        sources.get(0).shape(),
        sources,
        x -> Casts.value(condition.dtype(), x.get(0)).isNonZero().select(x.get(1), x.get(2)));
  }
}
