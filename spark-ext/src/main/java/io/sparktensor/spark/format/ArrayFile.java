package io.sparktensor.spark.format;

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
      return Npy.open(file, fileName);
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
