package io.sparktensor.spark.format.store;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.format.UnsupportedFile;
import java.io.Closeable;
import java.io.IOException;

/** An array on a regular grid of chunks. Not thread-safe. */
public interface ChunkedArray extends Closeable {
  /** Refuses a chunk that cannot be held. */
  static TensorType chunkType(DType dtype, long... shape) {
    TensorType type;
    try {
      type = new TensorType(dtype, Shape.ofLongs(shape));
    } catch (TensorException e) {
      throw UnsupportedFile.of("a chunk is too large: " + e.getMessage());
    }
    UnsupportedFile.requireRoom(type.bytes(), "a chunk of " + type);
    return type;
  }

  /** Returns the dtype and the shape of every chunk, also of those that reach past a far edge. */
  TensorType chunkType();

  /**
   * Unpacks a chunk, row-major and little-endian. One that was never written gets the fill value.
   * What lies past the array's edge may be left as it was.
   *
   * @param position the chunk's place in the grid, counted in chunks
   * @param target exactly as long as {@link #chunkType} says
   */
  void read(long[] position, byte[] target) throws IOException;

  /** Tells whether a task can read some chunks without paying for the others. */
  default boolean isSplittable() {
    return true;
  }

  /** Checks the checksum of the whole array, if it has one. */
  default void verify() throws IOException {}

  @Override
  default void close() throws IOException {}
}
