package io.sparktensor.gpu.npy;

import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.gpu.bytes.HeapSource;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.HeapTensor;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;

/** A {@code .npy} file that is held in a binary value. */
public final class NpyBytes {
  private NpyBytes() {}

  public static HeapTensor decode(byte[] file) {
    try (StoredArray array = open(new HeapSource(file));
        ArrayRows rows =
            new ArrayRows(array, /* split= */ false, file.length, NpyBytes::temporaryFolder)) {
      byte[] data = new byte[rows.type().bytes()];
      rows.read(0, 1, ByteBuffer.wrap(data).order(ByteOrder.LITTLE_ENDIAN));
      return new HeapTensor(rows.type(), data);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static StoredArray open(ByteSource file) throws IOException {
    if (!Npy.recognizes(file)) {
      throw new TensorException("not a .npy file; for bare elements, use tensor_from_bytes");
    }
    return Npy.read(file);
  }

  public static byte[] encode(HeapTensor tensor) {
    byte[] header = NpyEncoding.header(tensor.type().dtype(), tensor.type().shape().toLongs());
    return ByteBuffer.allocate(header.length + tensor.data().length)
        .put(header)
        .put(tensor.data())
        .array();
  }

  private static Path temporaryFolder() {
    return Path.of(System.getProperty("java.io.tmpdir"));
  }
}
