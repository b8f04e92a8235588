package io.sparktensor.gpu.model;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/**
 * A Protocol Buffers message, read in place. Spark's versions share no library for these. A read
 * throws {@link BufferUnderflowException} where the bytes are no message.
 */
record Protobuf(ByteBuffer bytes) {
  private static final int VARINT = 0;
  private static final int FIXED64 = 1;
  private static final int DELIMITED = 2;
  private static final int FIXED32 = 5;

  List<Protobuf> messages(int field) {
    return values(field, DELIMITED).stream().map(Protobuf::new).toList();
  }

  /** Returns an empty message if there is none. */
  Protobuf message(int field) {
    return messages(field).stream()
        .reduce(new Protobuf(ByteBuffer.allocate(0)), (first, last) -> last);
  }

  String text(int field) {
    return StandardCharsets.UTF_8.decode(message(field).bytes()).toString();
  }

  long number(int field) {
    return values(field, VARINT).stream()
        .mapToLong(Protobuf::varint)
        .reduce(0, (first, last) -> last);
  }

  /** Returns how many numbers a repeated field has, whether they are packed or not. */
  int count(int field) {
    int count = values(field, VARINT).size();
    for (ByteBuffer packed : values(field, DELIMITED)) {
      for (; packed.hasRemaining(); count++) {
        varint(packed);
      }
    }
    return count;
  }

  private List<ByteBuffer> values(int field, int wireType) {
    List<ByteBuffer> values = new ArrayList<>();
    for (ByteBuffer rest = bytes.duplicate(); rest.hasRemaining(); ) {
      long tag = varint(rest);
      long length =
          switch ((int) tag & 7) {
            case VARINT -> varintBytes(rest.slice());
            case FIXED64 -> Long.BYTES;
            case DELIMITED -> varint(rest);
            case FIXED32 -> Integer.BYTES;
            default -> -1;
          };
      if (length < 0 || length > rest.remaining() || tag >>> 3 == 0) {
        throw new BufferUnderflowException();
      }
      if (tag == (field << 3 | wireType)) {
        values.add(rest.slice(rest.position(), (int) length));
      }
      rest.position(rest.position() + (int) length);
    }
    return values;
  }

  private static int varintBytes(ByteBuffer from) {
    varint(from);
    return from.position();
  }

  private static long varint(ByteBuffer from) {
    long value = 0;
    for (int shift = 0; shift < Long.SIZE; shift += 7) {
      byte next = from.get();
      value |= (next & 127L) << shift;
      if (next >= 0) {
        return value;
      }
    }
    throw new BufferUnderflowException();
  }
}
