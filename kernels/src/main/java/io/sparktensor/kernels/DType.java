package io.sparktensor.kernels;

import java.util.List;
import java.util.Locale;

/** The type of a tensor's elements. {@link #toString} gives NumPy's name for it. */
public enum DType {
  BOOL(1),
  INT8(1),
  INT16(2),
  INT32(4),
  INT64(8),
  UINT8(1),
  UINT16(2),
  UINT32(4),
  UINT64(8),
  FLOAT16(2),
  BFLOAT16(2),
  FLOAT32(4),
  FLOAT64(8);

  private static final List<DType> ALL = List.of(values());

  private final int bytes;
  private final String numpyName = name().toLowerCase(Locale.ROOT);

  DType(int bytes) {
    this.bytes = bytes;
  }

  /**
   * Finds a dtype by NumPy's name, such as {@code "float32"}.
   *
   * @throws TensorException if there is none
   */
  public static DType of(String name) {
    for (DType dtype : ALL) {
      if (dtype.numpyName.equals(name)) {
        return dtype;
      }
    }
    throw new TensorException("unknown dtype '" + name + "'; use one of " + ALL);
  }

  /** Returns the size of one element. */
  public int bytes() {
    return bytes;
  }

  /** Tells whether this is one of the four floating-point types. */
  public boolean isFloat() {
    return this == FLOAT16 || this == BFLOAT16 || this == FLOAT32 || this == FLOAT64;
  }

  /** Tells whether this is one of {@code int8} to {@code int64}. */
  public boolean isSignedInteger() {
    return this == INT8 || this == INT16 || this == INT32 || this == INT64;
  }

  /** Tells whether this is one of {@code uint8} to {@code uint64}. */
  public boolean isUnsignedInteger() {
    return this == UINT8 || this == UINT16 || this == UINT32 || this == UINT64;
  }

  @Override
  public String toString() {
    return numpyName;
  }
}
