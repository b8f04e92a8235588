package io.sparktensor.kernels.ir;

import io.sparktensor.kernels.DType;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * A scalar expression. Terms are compared by identity, and index arithmetic on constants folds as
 * it is built.
 */
public final class Term {
  private final Op op;
  private final Scalar type;
  private final List<Term> arguments;
  private final long number;
  private final Object detail;

  private Term(Op op, Scalar type, List<Term> arguments, long number, Object detail) {
    this.op = op;
    this.type = type;
    this.arguments = arguments;
    this.number = number;
    this.detail = detail;
  }

  public static Term leaf(Op op, Scalar type, long number) {
    return new Term(op, type, List.of(), number, "");
  }

  public static Term index(long value) {
    return leaf(Op.CONSTANT, Scalar.INDEX, value);
  }

  public static Term integer(Scalar type, long value) {
    return type.isFloat() ? real(type, (double) value) : leaf(Op.CONSTANT, type, value);
  }

  public static Term real(Scalar type, double value) {
    return leaf(Op.CONSTANT, type, Double.doubleToLongBits(value));
  }

  /** Returns a size or offset that may differ between rows that share a program. */
  public static Term parameter(long value) {
    if (value != (int) value) {
      throw new IllegalArgumentException(value + " is past 32 bits");
    }
    return leaf(Op.PARAMETER, Scalar.INDEX, value);
  }

  public static Term rowValue(Scalar type, RowValue value) {
    return new Term(Op.ROW_VALUE, type, List.of(), 0, value);
  }

  public static Term axis(int axis) {
    return leaf(Op.AXIS, Scalar.INDEX, axis);
  }

  public static Term position() {
    return leaf(Op.POSITION, Scalar.INDEX, 0);
  }

  public static Term name(Scalar type, String name) {
    return new Term(Op.NAME, type, List.of(), 0, name);
  }

  public static Term load(DType dtype, Term pointer, Term index) {
    return new Term(Op.LOAD, Scalar.holding(dtype), List.of(pointer, index), 0, dtype);
  }

  public static Term math(String function, Term... arguments) {
    return new Term(Op.MATH, arguments[0].type, List.of(arguments), 0, function);
  }

  public static Term intrinsic(String function, Scalar type, Term... arguments) {
    return new Term(Op.INTRINSIC, type, List.of(arguments), 0, function);
  }

  public Op op() {
    return op;
  }

  public Scalar type() {
    return type;
  }

  public List<Term> arguments() {
    return arguments;
  }

  /** Returns a leaf's value or ordinal. A float constant holds the bits of a double. */
  public long number() {
    return number;
  }

  /** Returns the name, the dtype of a load, or the {@link RowValue}. */
  public Object detail() {
    return detail;
  }

  public boolean isIndex(long value) {
    return op == Op.CONSTANT && type == Scalar.INDEX && number == value;
  }

  /** Returns this term with each leaf replaced. */
  public Term substitute(UnaryOperator<Term> leaves) {
    return substitute(leaves, new IdentityHashMap<>());
  }

  private Term substitute(UnaryOperator<Term> leaves, IdentityHashMap<Term, Term> done) {
    Term result = done.get(this);
    if (result == null) {
      List<Term> replaced = new ArrayList<>(arguments.size());
      for (Term argument : arguments) {
        replaced.add(argument.substitute(leaves, done));
      }
      result =
          arguments.isEmpty()
              ? leaves.apply(this)
              : IndexSimplifier.simplify(new Term(op, type, replaced, number, detail));
      done.put(this, result);
    }
    return result;
  }

  private static Term of(Op op, Scalar type, Term... arguments) {
    return IndexSimplifier.simplify(new Term(op, type, List.of(arguments), 0, ""));
  }

  private Term with(Op op, Scalar result, Term other) {
    if (type != other.type) {
      throw new IllegalArgumentException(op + " of " + type + " and " + other.type);
    }
    return of(op, result, this, other);
  }

  /** Returns a constant of this term's type. */
  public Term like(long value) {
    return integer(type, value);
  }

  public Term plus(Term other) {
    return with(Op.ADD, type, other);
  }

  public Term minus(Term other) {
    return with(Op.SUBTRACT, type, other);
  }

  public Term times(Term other) {
    return with(Op.MULTIPLY, type, other);
  }

  public Term over(Term other) {
    return with(Op.DIVIDE, type, other);
  }

  public Term remainder(Term other) {
    return with(Op.REMAINDER, type, other);
  }

  /** Divides a positive index, rounding up. */
  public Term overRoundingUp(Term other) {
    return minus(like(1)).over(other).plus(like(1));
  }

  /** Returns a polynomial of this float, by Horner's rule. Seeded noise depends on that order. */
  public Term polynomial(double... highestFirst) {
    Term value = real(type, highestFirst[0]);
    for (int i = 1; i < highestFirst.length; i++) {
      value = value.times(this).plus(real(type, highestFirst[i]));
    }
    return value;
  }

  public Term negate() {
    return of(Op.NEGATE, type, this);
  }

  public Term abs() {
    return of(Op.ABS, type, this);
  }

  public Term min(Term other) {
    return with(Op.MIN, type, other);
  }

  public Term max(Term other) {
    return with(Op.MAX, type, other);
  }

  public Term less(Term other) {
    return with(Op.LESS, Scalar.BOOL, other);
  }

  public Term lessOrEqual(Term other) {
    return with(Op.LESS_OR_EQUAL, Scalar.BOOL, other);
  }

  public Term equalTo(Term other) {
    return with(Op.EQUAL, Scalar.BOOL, other);
  }

  public Term isNan() {
    return type.isFloat() ? equalTo(this).not() : integer(Scalar.BOOL, 0);
  }

  public Term isFinite() {
    return abs().less(real(type, Double.POSITIVE_INFINITY));
  }

  public Term isNonZero() {
    return equalTo(like(0)).not();
  }

  public Term not() {
    return of(Op.NOT, Scalar.BOOL, this);
  }

  public Term and(Term other) {
    return with(Op.AND, type, other);
  }

  public Term or(Term other) {
    return with(Op.OR, type, other);
  }

  public Term xor(Term other) {
    return with(Op.XOR, type, other);
  }

  public Term shiftLeft(Term bits) {
    return with(Op.SHIFT_LEFT, type, bits);
  }

  public Term shiftRight(Term bits) {
    return with(Op.SHIFT_RIGHT, type, bits);
  }

  /** Chooses by this condition. Both sides are computed, so both must be safe. */
  public Term select(Term whenTrue, Term whenFalse) {
    if (type != Scalar.BOOL || whenTrue.type != whenFalse.type) {
      throw new IllegalArgumentException(type + " ? " + whenTrue.type + " : " + whenFalse.type);
    }
    return of(Op.SELECT, whenTrue.type, this, whenTrue, whenFalse);
  }

  public Term to(Scalar target) {
    if (type == Scalar.BOOL && target != type) {
      return select(integer(target, 1), integer(target, 0));
    }
    return target == type ? this : of(Op.CONVERT, target, this);
  }

  public Term offset(Term bytes) {
    return of(Op.OFFSET, Scalar.POINTER, this, bytes.to(Scalar.LONG));
  }
}
