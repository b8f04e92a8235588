package io.sparktensor.spark.format.hdf5;

import static io.sparktensor.spark.format.hdf5.Fields.skip;
import static io.sparktensor.spark.format.hdf5.Fields.take;
import static io.sparktensor.spark.format.hdf5.Fields.u16;
import static io.sparktensor.spark.format.hdf5.Fields.unsigned;
import static io.sparktensor.spark.format.hdf5.Fields.widthFor;
import static io.sparktensor.spark.format.hdf5.Hdf5File.damaged;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.IntUnaryOperator;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** A version 2 B-tree. A node has its records in order, and then the children between them. */
final class BTree2 {
  /** The signature, the version and the type. */
  private static final int PREFIX_BYTES = 6;

  private static final int MAX_DEPTH = 64;

  final int recordBytes;
  private final Hdf5File file;
  private final Pointer root;

  /** The width of a child's count of records. */
  private final int countBytes;

  /** The size of a pointer in a node of each depth. */
  private final int[] pointerBytes;

  private record Pointer(long address, int count, int depth) {}

  BTree2(Hdf5File file, long address) {
    ByteBuffer header =
        skip(
            file.checksummed(
                address, 18L + file.getSizeOfOffsets() + file.getSizeOfLengths(), "BTHD"),
            2);
    long room = unsigned(header, 4) - PREFIX_BYTES - Hdf5File.CHECKSUM_BYTES;
    this.file = file;
    this.recordBytes = u16(header);
    int depth = u16(header);
    if (depth > MAX_DEPTH) {
      throw damaged("a B-tree has %s levels".formatted(depth), address);
    }
    this.root = new Pointer(file.address(skip(header, 2)), u16(header), depth);
    long mostBelow = room / recordBytes;
    this.countBytes = widthFor(mostBelow);
    this.pointerBytes = new int[depth + 1];
    for (int level = 1; level <= depth; level++) {
      pointerBytes[level] =
          file.getSizeOfOffsets() + countBytes + (level == 1 ? 0 : widthFor(mostBelow));
      long most = (room - pointerBytes[level]) / (recordBytes + pointerBytes[level]);
      mostBelow = (most + 1) * mostBelow + most;
    }
  }

  List<ByteBuffer> all() {
    List<ByteBuffer> records = new ArrayList<>();
    if (root.address >= 0) {
      collect(root, new HashSet<>(), records);
    }
    return records;
  }

  private void collect(Pointer pointer, Set<Long> seen, List<ByteBuffer> records) {
    if (!seen.add(pointer.address)) {
      throw damaged("a B-tree reaches one node twice", pointer.address);
    }
    ByteBuffer node = node(pointer);
    for (int i = 0; i < pointer.count; i++) {
      records.add(take(node, recordBytes));
    }
    for (int i = 0; pointer.depth > 0 && i <= pointer.count; i++) {
      collect(child(pointer, node, i), seen, records);
    }
  }

  /**
   * Returns a buffer at the record, or null.
   *
   * @param order compares the record at a buffer's position with the wanted one
   */
  @Nullable ByteBuffer find(ToIntFunction<ByteBuffer> order) {
    for (Pointer pointer = root; pointer.address >= 0; ) {
      ByteBuffer node = node(pointer);
      int at =
          search(
              pointer.count, i -> order.applyAsInt(node.position(PREFIX_BYTES + i * recordBytes)));
      if (at >= 0 || pointer.depth == 0) {
        return at < 0 ? null : node.position(PREFIX_BYTES + at * recordBytes);
      }
      pointer = child(pointer, node, -at - 1);
    }
    return null;
  }

  /** Answers as {@link Arrays#binarySearch} does. */
  static int search(int count, IntUnaryOperator order) {
    int low = 0;
    int high = count;
    while (low < high) {
      int middle = (low + high) >>> 1;
      int sign = order.applyAsInt(middle);
      if (sign == 0) {
        return middle;
      } else if (sign < 0) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return -low - 1;
  }

  private ByteBuffer node(Pointer pointer) {
    long length =
        PREFIX_BYTES
            + (long) pointer.count * recordBytes
            + (pointer.count + 1L) * pointerBytes[pointer.depth];
    return file.checksummed(pointer.address, length, pointer.depth == 0 ? "BTLF" : "BTIN")
        .position(PREFIX_BYTES);
  }

  private Pointer child(Pointer parent, ByteBuffer node, int index) {
    node.position(PREFIX_BYTES + parent.count * recordBytes + index * pointerBytes[parent.depth]);
    return new Pointer(
        file.address(node), Math.toIntExact(unsigned(node, countBytes)), parent.depth - 1);
  }
}
