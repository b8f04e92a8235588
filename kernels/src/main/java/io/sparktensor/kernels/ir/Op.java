package io.sparktensor.kernels.ir;

/** What a {@link Term} does. Each means what it means in Java, and a dialect must match that. */
public enum Op {
  CONSTANT,
  /** A number that planning knows: read from the table, or a constant in a specialised program. */
  PARAMETER,
  /** A number that the host works out for each row. */
  ROW_VALUE,
  /** A coordinate of the element being computed. */
  AXIS,
  /** That element's row-major position; in a fold, its position among the folded elements. */
  POSITION,
  /** The stored element of one of a node's sources. */
  OPERAND,
  /** A part of a fold's state. */
  STATE,
  /** A part of the state that is merged in. */
  OTHER_STATE,
  /** A variable of the generated code. */
  NAME,
  /** A pointer plus a number of bytes. */
  OFFSET,
  LOAD,
  ADD,
  SUBTRACT,
  MULTIPLY,
  /** Of floats, or of indices that are not negative. */
  DIVIDE,
  /** Of indices that are not negative. */
  REMAINDER,
  NEGATE,
  ABS,
  /** NaN wins, and -0.0 is below 0.0. */
  MIN,
  MAX,
  LESS,
  LESS_OR_EQUAL,
  EQUAL,
  NOT,
  AND,
  OR,
  XOR,
  SHIFT_LEFT,
  SHIFT_RIGHT,
  SELECT,
  /** Integers wrap; a float saturates, and NaN gives 0. */
  CONVERT,
  /** A function that both {@code java.lang.Math} and OpenCL have under one name. */
  MATH,
  /** A helper that each dialect's fixed text defines under one name. */
  INTRINSIC
}
