package io.sparktensor.spark.format.store;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A file or a folder of named arrays. It borrows its bytes, and is not thread-safe. The caller adds
 * the store's and the array's names to errors.
 */
public interface ArrayStore extends Closeable {
  /** Returns every array's path, such as {@code group/temperature}, always in the same order. */
  List<String> names() throws IOException;

  /**
   * Returns null if there is no such array. It reads no metadata of the others that it can skip.
   */
  @Nullable Entry find(String name) throws IOException;

  /** An array, which may be of a kind that can be described but not read. */
  record Entry(ArrayHeader header, Opener opener) {}

  /** Refuses what cannot be read, with the mark of {@code UnsupportedFile} if it is sound. */
  interface Opener {
    /**
     * Opens the array. The caller closes it, before the store.
     *
     * @param tile the shape in which it will be read; an array without chunks picks some to suit
     */
    ChunkedArray open(long[] tile) throws IOException;
  }

  @Override
  default void close() throws IOException {}
}
