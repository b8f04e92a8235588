package io.sparktensor.gpu.npy;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.StringJoiner;

/** An npy file, as {@code numpy.save} writes it for a row-major array. */
public final class NpyEncoding {
  private static final byte[] MAGIC_AND_VERSION = {(byte) 0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0};
  private static final int ALIGNMENT = 64;

  private NpyEncoding() {}

  /**
   * Returns the bytes that come before the array's little-endian elements.
   *
   * @throws TensorException for bfloat16, which the format has no name for
   */
  public static byte[] header(DType dtype, long[] shape) {
    StringJoiner lengths = new StringJoiner(", ", "(", shape.length == 1 ? ",)" : ")");
    for (long length : shape) {
      lengths.add(Long.toString(length));
    }
    String fields =
        "{'descr': '"
            + descriptor(dtype)
            + "', 'fortran_order': False, 'shape': "
            + lengths
            + ", }";
    int prefix = MAGIC_AND_VERSION.length + Short.BYTES;
    int padding = Math.floorMod(-(prefix + fields.length() + 1), ALIGNMENT);
    byte[] text = (fields + " ".repeat(padding) + "\n").getBytes(StandardCharsets.US_ASCII);
    return ByteBuffer.allocate(prefix + text.length)
        .order(ByteOrder.LITTLE_ENDIAN)
        .put(MAGIC_AND_VERSION)
        .putShort((short) text.length)
        .put(text)
        .array();
  }

  /** Refuses a dtype that {@link #header} would refuse. */
  public static void checkDtype(DType dtype) {
    descriptor(dtype);
  }

  private static String descriptor(DType dtype) {
    char kind =
        switch (dtype) {
          case BOOL -> 'b';
          case INT8, INT16, INT32, INT64 -> 'i';
          case UINT8, UINT16, UINT32, UINT64 -> 'u';
          case FLOAT16, FLOAT32, FLOAT64 -> 'f';
          case BFLOAT16 ->
              throw new TensorException(
                  "NumPy's files cannot hold bfloat16; use tensor_cast(t, 'float32'), which is exact");
        };
    return (dtype.bytes() == 1 ? "|" : "<") + kind + dtype.bytes();
  }
}
