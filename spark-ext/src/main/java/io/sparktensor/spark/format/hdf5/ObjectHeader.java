package io.sparktensor.spark.format.hdf5;

import static io.sparktensor.spark.format.hdf5.Fields.skip;
import static io.sparktensor.spark.format.hdf5.Fields.take;
import static io.sparktensor.spark.format.hdf5.Fields.u16;
import static io.sparktensor.spark.format.hdf5.Fields.u8;
import static io.sparktensor.spark.format.hdf5.Fields.unsigned;
import static io.sparktensor.spark.format.hdf5.Fields.view;
import static io.sparktensor.spark.format.hdf5.Hdf5File.damaged;

import io.jhdf.object.message.DataSpace;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.UnsupportedFile;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The messages of a group, a dataset or a named type. Each is parsed only when it is needed. */
final class ObjectHeader {
  static final int DATASPACE = 1;
  static final int LINK_INFO = 2;
  static final int DATATYPE = 3;
  static final int OLD_FILL_VALUE = 4;
  static final int FILL_VALUE = 5;
  static final int LINK = 6;
  static final int EXTERNAL_FILES = 7;
  static final int LAYOUT = 8;
  static final int FILTERS = 11;
  static final int ATTRIBUTE = 12;
  static final int CONTINUATION = 16;
  static final int SYMBOL_TABLE = 17;
  static final int ATTRIBUTE_INFO = 21;

  /** Of a message's flags: it only says where the real one is. */
  static final int SHARED = 2;

  private static final int HAS_CREATION_ORDER = 4;
  private static final int HAS_ATTRIBUTE_LIMITS = 16;
  private static final int HAS_TIMES = 32;

  private record Stored(int type, int flags, ByteBuffer body) {}

  final long address;
  private final Hdf5File file;
  private final List<Stored> messages = new ArrayList<>();

  ObjectHeader(Hdf5File file, long address) {
    this.file = file;
    this.address = address;
    ByteBuffer prefix = file.map(address, Math.max(0, Math.min(40, file.size() - address)));
    boolean isOld = prefix.get(0) == 1;
    int flags = prefix.get(5);
    if (isOld) {
      split(file.map(address + 16, unsigned(prefix.position(8), 4)), 2, 3);
    } else {
      prefix.position(
          6 + ((flags & HAS_TIMES) == 0 ? 0 : 16) + ((flags & HAS_ATTRIBUTE_LIMITS) == 0 ? 0 : 4));
      long length = unsigned(prefix, 1 << (flags & 3));
      split(
          file.checksummed(address, prefix.position() + length, "OHDR").position(prefix.position()),
          flags);
    }
    Set<Long> followed = new HashSet<>();
    long total = 0;
    for (int i = 0; i < messages.size(); i++) {
      if (messages.get(i).type == CONTINUATION) {
        long next = file.address(messages.get(i).body);
        long length = file.length(messages.get(i).body);
        total += length;
        if (!followed.add(next) || total > file.size()) {
          throw damaged("an object's header does not end", address);
        }
        UnsupportedFile.requireRoom(total, "an object's header");
        if (isOld) {
          split(file.map(next, length), 2, 3);
        } else {
          split(file.checksummed(next, length - Hdf5File.CHECKSUM_BYTES, "OCHK"), flags);
        }
      }
    }
  }

  private void split(ByteBuffer block, int headerFlags) {
    split(block, 1, (headerFlags & HAS_CREATION_ORDER) == 0 ? 0 : 2);
  }

  private void split(ByteBuffer block, int typeBytes, int unusedBytes) {
    while (block.remaining() >= typeBytes + 3 + unusedBytes) {
      int type = (int) unsigned(block, typeBytes);
      int length = u16(block);
      int flags = u8(block);
      ByteBuffer body = take(skip(block, unusedBytes), length);
      if (type != 0) {
        messages.add(new Stored(type, flags, body));
      }
    }
  }

  boolean has(int type) {
    return messages.stream().anyMatch(message -> message.type == type);
  }

  boolean isGroup() {
    return has(SYMBOL_TABLE) || has(LINK_INFO);
  }

  List<ByteBuffer> all(int type) {
    return messages.stream()
        .filter(message -> message.type == type)
        .map(
            message ->
                (message.flags & SHARED) == 0
                    ? view(message.body)
                    : shared(file, view(message.body), type))
        .toList();
  }

  ByteBuffer get(int type) {
    List<ByteBuffer> found = all(type);
    if (found.isEmpty()) {
      throw missing(type);
    }
    return found.get(0);
  }

  DataSpace dataspace() {
    return DataSpace.readDataSpace(get(DATASPACE), file.getSuperblock());
  }

  /** Returns the message that {@code pointer} stands for, as a named type's users have. */
  static ByteBuffer shared(Hdf5File file, ByteBuffer pointer, int type) {
    int version = u8(pointer);
    if (u8(pointer) == 1 && version == 3) {
      throw inSharedTable();
    }
    skip(pointer, version == 1 ? 6 + file.getSizeOfLengths() : 0);
    ObjectHeader owner = new ObjectHeader(file, file.address(pointer));
    return owner.messages.stream()
        .filter(message -> message.type == type && (message.flags & SHARED) == 0)
        .map(Stored::body)
        .findFirst()
        .orElseThrow(() -> owner.missing(type));
  }

  static TensorException inSharedTable() {
    return UnsupportedFile.of(
        "its metadata lies in a table of shared messages, which is not supported; copy it to a file without one");
  }

  private TensorException missing(int type) {
    return damaged("an object lacks its message of type " + type, address);
  }
}
