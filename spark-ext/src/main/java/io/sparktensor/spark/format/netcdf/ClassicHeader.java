package io.sparktensor.spark.format.netcdf;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.format.SourceStream;
import io.sparktensor.spark.format.UnsupportedFile;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;

/** The header of a NetCDF 3 file: its dimensions, and where each variable starts. */
final class ClassicHeader {
  /** The record count of a file that was written as a stream. */
  static final long STREAMING = -1;

  private static final int DIMENSIONS = 10;
  private static final int VARIABLES = 11;
  private static final int ATTRIBUTES = 12;
  private static final int MAX_RANK = 1024;
  private static final int CHAR = 2;

  /** By their codes, from 1. A char is as wide as the type in its place. */
  private static final List<DType> TYPES =
      List.of(
          DType.INT8,
          DType.UINT8,
          DType.INT16,
          DType.INT32,
          DType.FLOAT32,
          DType.FLOAT64,
          DType.UINT8,
          DType.UINT16,
          DType.UINT32,
          DType.INT64,
          DType.UINT64);

  /** The dimension of the records has the length 0. */
  record Dimension(String name, long length) {}

  record Variable(
      List<Dimension> dimensions, ObjectNode attributes, DType dtype, boolean isText, long start) {
    boolean hasRecords() {
      return !dimensions.isEmpty() && dimensions.get(0).length == 0;
    }

    /** Returns the size of one record, or of all of a variable that has none. */
    long bytes() {
      return dimensions.stream()
          .mapToLong(each -> Math.max(1, each.length))
          .reduce(dtype.bytes(), Math::multiplyExact);
    }
  }

  final long records;
  final SortedMap<String, Variable> variables = new TreeMap<>();

  private final DataInputStream in;
  private final int version;
  private long remaining;

  ClassicHeader(ByteSource file) throws IOException {
    this.in = new DataInputStream(SourceStream.buffered(file, 0, file.size(), 1 << 13));
    this.remaining = file.size();
    this.version = take(Integer.BYTES).get(3);
    this.records = number(version == 5);
    if (records < STREAMING) {
      throw damaged("%s records", records);
    }
    List<Dimension> dimensions = new ArrayList<>();
    for (long left = list(DIMENSIONS); left > 0; left--) {
      dimensions.add(new Dimension(name(), count()));
    }
    attributes();
    for (long left = list(VARIABLES); left > 0; left--) {
      if (variables.put(name(), variable(dimensions)) != null) {
        throw damaged("%s variables of one name", 2);
      }
    }
    for (Variable variable : variables.values()) {
      if (variable.start < file.size() - remaining) {
        throw damaged("data at position %s, within itself", variable.start);
      }
    }
  }

  private Variable variable(List<Dimension> all) throws IOException {
    long rank = count();
    if (rank > MAX_RANK) {
      throw damaged("a variable of %s dimensions", rank);
    }
    List<Dimension> dimensions = new ArrayList<>();
    for (int axis = 0; axis < rank; axis++) {
      long id = count();
      if (id >= all.size()) {
        throw damaged("no dimension %s", id);
      }
      if (axis > 0 && all.get((int) id).length == 0) {
        throw damaged("records along axis %s", axis);
      }
      dimensions.add(all.get((int) id));
    }
    ObjectNode attributes = attributes();
    int type = type();
    number(version == 5); // The size, which overflows for a large variable.
    return new Variable(
        dimensions, attributes, TYPES.get(type - 1), type == CHAR, number(version > 1));
  }

  private ObjectNode attributes() throws IOException {
    ObjectNode attributes = JsonNodeFactory.instance.objectNode();
    for (long left = list(ATTRIBUTES); left > 0; left--) {
      String name = name();
      int type = type();
      DType dtype = TYPES.get(type - 1);
      long count = count();
      ByteBuffer bytes = take(Math.multiplyExact(count, dtype.bytes()));
      attributes.set(
          name,
          type == CHAR
              ? TextNode.valueOf(AttributeValues.text(bytes))
              : AttributeValues.of(AttributeValues.numbers(dtype, bytes, (int) count), count));
    }
    return attributes;
  }

  /** Returns the length of a list. */
  private long list(int expectedTag) throws IOException {
    long tag = number(false);
    long count = count();
    if (tag != expectedTag && (tag != 0 || count != 0)) {
      throw damaged("a list with the tag %s", tag);
    }
    return count;
  }

  private int type() throws IOException {
    long code = number(false);
    if (code < 1 || code > TYPES.size()) {
      throw damaged("the unknown type %s", code);
    }
    return (int) code;
  }

  private String name() throws IOException {
    String name = AttributeValues.text(take(count()));
    if (name.isEmpty()) {
      throw damaged("a name of %s characters", 0);
    }
    return name;
  }

  private long count() throws IOException {
    long count = number(version == 5);
    if (count < 0) {
      throw damaged("a count of %s", count);
    }
    return count;
  }

  /** A narrow number is unsigned, unless all its bits are set. */
  private long number(boolean isWide) throws IOException {
    if (isWide) {
      return take(Long.BYTES).getLong();
    }
    int number = take(Integer.BYTES).getInt();
    return number == -1 ? -1 : Integer.toUnsignedLong(number);
  }

  /** Also passes the padding to a multiple of 4. */
  private ByteBuffer take(long length) throws IOException {
    if (length > (remaining & -4)) {
      throw new TensorException(
          "the NetCDF header needs %s more bytes, but only %s follow; is the file cut short?"
              .formatted(length, remaining));
    }
    if (length > TensorType.MAX_BYTES) {
      throw damaged("a value of %s bytes", length);
    }
    UnsupportedFile.requireRoom(length, "a value in the header");
    byte[] bytes = new byte[((int) length + 3) & -4];
    in.readFully(bytes);
    remaining -= bytes.length;
    return ByteBuffer.wrap(bytes, 0, (int) length);
  }

  private static TensorException damaged(String what, long value) {
    return new TensorException("the NetCDF header is damaged: it has " + what.formatted(value));
  }
}
