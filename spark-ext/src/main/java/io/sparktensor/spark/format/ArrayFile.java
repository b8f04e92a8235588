package io.sparktensor.spark.format;

import io.sparktensor.gpu.bytes.ByteSlice;
import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.gpu.npy.Npy;
import io.sparktensor.gpu.npy.StoredArray;
import io.sparktensor.kernels.TensorException;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A file of named arrays. It borrows the file's bytes until it is closed. */
public interface ArrayFile extends Closeable {
  /**
   * An array that has not been looked at yet.
   *
   * @param start with {@code length}, about where it lies in the file; this decides who reads it
   */
  record Entry(String name, long start, long length, Opener opener) {}

  /** Reads an array's header. The caller closes the array, before the file. */
  interface Opener {
    StoredArray open() throws IOException;
  }

  /** Returns the arrays in the file's order. */
  List<Entry> entries();

  /** Returns the file's {@link FormatVersion}, if it has one. */
  default @Nullable String version() {
    return null;
  }

  @Override
  default void close() throws IOException {}

  static boolean recognizes(ByteSource file) throws IOException {
    return Npy.recognizes(file) || Npz.recognizes(file) || Safetensors.recognizes(file);
  }

  /** Tells the format from the first bytes. The caller closes the result. */
  static ArrayFile open(ByteSource file, String fileName) throws IOException {
    if (Npy.recognizes(file)) {
      Opener opener = () -> Npy.read(new ByteSlice(file, 0, file.size()));
      return () -> List.of(new Entry(Npy.arrayName(fileName), 0, file.size(), opener));
    }
    if (Npz.recognizes(file)) {
      return new Npz(file);
    }
    if (Safetensors.recognizes(file)) {
      return new Safetensors(file);
    }
    throw new TensorException("not a .npy, .npz or .safetensors file");
  }
}
