package io.sparktensor.kernels.ir;

import io.sparktensor.kernels.DType;

/** The types that kernels compute with. Dtypes are expressed in these, once for every dialect. */
public enum Scalar {
  BOOL,
  /** A position or length within one row: 32 bits, and never overflows. */
  INDEX,
  /** 32 bits that wrap. */
  INT,
  /** 64 bits that wrap. */
  LONG,
  FLOAT,
  DOUBLE,
  POINTER;

  /** Returns the type that carries a stored element unchanged: float16 travels as its bits. */
  public static Scalar holding(DType dtype) {
    return switch (dtype) {
      case INT64, UINT64 -> LONG;
      case FLOAT32 -> FLOAT;
      case FLOAT64 -> DOUBLE;
      default -> INT;
    };
  }

  public boolean isFloat() {
    return this == FLOAT || this == DOUBLE;
  }
}
