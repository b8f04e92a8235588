package io.sparktensor.spark.format.arrow;

import io.sparktensor.kernels.TensorException;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;

/** One array of a record batch. Its first buffer, if it has any, is the validity bitmap. */
public record IpcArray(
    Field field, long length, boolean hasNulls, List<IpcBuffer> buffers, List<IpcArray> children) {
  /** The positions from {@code start} up to {@code end}. */
  public record Range(long start, long end) {
    public long length() {
      return end - start;
    }
  }

  public ArrowType type() {
    return field.getType();
  }

  IpcArray child(String name) {
    return children.stream()
        .filter(child -> name.equals(child.field().getName()))
        .findFirst()
        .orElseThrow();
  }

  /** Returns the array that so many levels of lists enclose. */
  IpcArray below(int levels) {
    return levels == 0 ? this : children.get(0).below(levels - 1);
  }

  public boolean isNull(long index) throws IOException {
    return hasNulls && !buffers.get(0).bit(index);
  }

  boolean hasNullIn(Range range) throws IOException {
    long index = range.start();
    while (hasNulls && index < range.end()) {
      if (index % Byte.SIZE == 0 && range.end() - index >= Long.SIZE) {
        if (buffers.get(0).integerAt(index / Byte.SIZE, Long.BYTES) != -1) {
          return true;
        }
        index += Long.SIZE;
      } else if (isNull(index++)) {
        return true;
      }
    }
    return false;
  }

  /** Returns the buffer of values, or of offsets. */
  public IpcBuffer values() {
    return buffers.get(1);
  }

  /** Returns a value of an array of signed integers, each of {@code width} bytes. */
  public long integer(long index, int width) throws IOException {
    return values().integerAt(index * width, width);
  }

  /** Checks that every value has its bits in the file. */
  void requireValues(long bitsEach) throws IOException {
    if (bitsEach > 0 && length > values().size() * Byte.SIZE / bitsEach) {
      throw new TensorException(
          "%s values of %s bits are declared, but their buffer has %s bytes"
              .formatted(length, bitsEach, values().size()));
    }
  }

  /** Returns which of its child's values a list holds. */
  public Range elements(long index) throws IOException {
    long available = children.get(0).length();
    if (!(type() instanceof ArrowType.FixedSizeList list)) {
      return range(index, type() instanceof ArrowType.LargeList, available);
    }
    long size = list.getListSize();
    if (size < 0 || (size > 0 && index >= available / size)) {
      throw new TensorException(
          "%s lists of %s are declared, but there are %s values"
              .formatted(length, size, available));
    }
    return new Range(index * size, (index + 1) * size);
  }

  /** Returns which bytes of {@link #data} a string or binary value holds. */
  public Range bytes(long index) throws IOException {
    boolean large =
        type() instanceof ArrowType.LargeUtf8 || type() instanceof ArrowType.LargeBinary;
    return range(index, large, data().size());
  }

  public IpcBuffer data() {
    return buffers.get(2);
  }

  private Range range(long index, boolean large, long available) throws IOException {
    int width = large ? Long.BYTES : Integer.BYTES;
    long start = integer(index, width);
    long end = integer(index + 1, width);
    if (start < 0 || end < start || end > available) {
      throw new TensorException(
          "offsets %s to %s are not a range within 0 to %s".formatted(start, end, available));
    }
    return new Range(start, end);
  }

  /** Checks that a struct's children are as long as it is. */
  public void requireChildren() {
    for (IpcArray child : children) {
      if (child.length() < length) {
        throw new TensorException(
            "a struct of %s rows has only %s of '%s'"
                .formatted(length, child.length(), child.field().getName()));
      }
    }
  }

  /** Returns every buffer of this array and of those below it. */
  public Stream<IpcBuffer> allBuffers() {
    return Stream.concat(buffers.stream(), children.stream().flatMap(IpcArray::allBuffers));
  }
}
