package io.sparktensor.gpu.npy;

import io.sparktensor.gpu.bytes.ByteSlice;
import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import java.io.Closeable;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.ByteOrder;
import java.util.List;

/**
 * An array as a file holds it. It may be far larger than one tensor can be.
 *
 * @param source holds the elements from {@code offset} to its end; closed with this array
 */
public record StoredArray(
    DType dtype,
    List<Long> shape,
    ByteOrder byteOrder,
    boolean fortranOrder,
    ByteSource source,
    long offset)
    implements Closeable {

  /** Checks that the elements fill the source exactly. */
  public StoredArray {
    BigInteger declared = BigInteger.valueOf(dtype.bytes());
    for (long length : shape) {
      declared = declared.multiply(BigInteger.valueOf(length));
    }
    long present = source.size() - offset;
    int excess = BigInteger.valueOf(present).compareTo(declared);
    if (excess != 0) {
      String cause =
          excess < 0
              ? "only %s follow; is the file cut short?"
              : "%s follow; were several arrays saved into one file? numpy.savez keeps them apart";
      throw new TensorException(
          "the header declares %s bytes of data (%s %s), but %s"
              .formatted(declared, dtype, shape, cause.formatted(present)));
    }
  }

  /** Returns the elements alone. */
  ByteSource elements() {
    return new ByteSlice(source, offset, source.size() - offset);
  }

  @Override
  public void close() throws IOException {
    source.close();
  }
}
