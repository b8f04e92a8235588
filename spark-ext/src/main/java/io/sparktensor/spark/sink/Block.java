package io.sparktensor.spark.sink;

import io.sparktensor.spark.format.store.Elements;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.apache.spark.TaskContext;

/**
 * A box of one array's elements, as Spark stores and shuffles it: in one array of bytes, whose end
 * is the elements in row-major order from {@code offset}.
 */
@SuppressWarnings("ArrayRecordComponent") // It is never compared.
record Block(String array, long[] origin, int[] shape, byte[] bytes, int offset) {
  /** The first byte, which tells a block from the {@link Extents} that follow a partition's. */
  private static final byte TAG = 0;

  /** Returns a block with room for {@code dataBytes}, which the caller fills. */
  static Block allocate(String array, long[] origin, int[] shape, int dataBytes) {
    byte[] name = array.getBytes(StandardCharsets.UTF_8);
    int offset =
        2 + Long.BYTES + Integer.BYTES + name.length + shape.length * (Long.BYTES + Integer.BYTES);
    byte[] stored = new byte[offset + dataBytes];
    ByteBuffer bytes = Elements.wrap(stored);
    bytes.put(TAG).putLong(TaskContext.get().taskAttemptId());
    bytes.put((byte) shape.length).putInt(name.length).put(name);
    Arrays.stream(origin).forEach(bytes::putLong);
    Arrays.stream(shape).forEach(bytes::putInt);
    return new Block(array, origin, shape, stored, offset);
  }

  static boolean isBlock(byte[] stored) {
    return stored[0] == TAG;
  }

  static Block of(byte[] stored) {
    ByteBuffer bytes = Elements.wrap(stored).position(1 + Long.BYTES);
    int rank = bytes.get();
    byte[] name = new byte[bytes.getInt()];
    bytes.get(name);
    long[] origin = new long[rank];
    int[] shape = new int[rank];
    Arrays.setAll(origin, axis -> bytes.getLong());
    Arrays.setAll(shape, axis -> bytes.getInt());
    return new Block(
        new String(name, StandardCharsets.UTF_8), origin, shape, stored, bytes.position());
  }

  /** Returns the id of the task attempt that made this block. */
  long attempt() {
    return Elements.wrap(bytes).getLong(1);
  }

  boolean hasElements() {
    return offset < bytes.length;
  }

  /** Returns the same elements, further along axis 0. */
  Block movedBy(long rows) {
    long[] moved = origin.clone();
    moved[0] += rows;
    return new Block(array, moved, shape, bytes, offset);
  }

  /** Returns the one row of this block. */
  Block withoutRowAxis() {
    int rank = shape.length;
    return new Block(
        array,
        Arrays.copyOfRange(origin, 1, rank),
        Arrays.copyOfRange(shape, 1, rank),
        bytes,
        offset);
  }

  /** Returns where the elements lie from {@code place} on, which counts from the array's start. */
  Elements.Layout from(long[] place, int width) {
    int[] strides = Elements.strides(shape, width);
    int start = offset;
    for (int axis = 0; axis < strides.length; axis++) {
      start += (int) (place[axis] - origin[axis]) * strides[axis];
    }
    return new Elements.Layout(Elements.wrap(bytes), start, strides);
  }
}
