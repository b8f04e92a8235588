package io.sparktensor.spark.format.hdf5;

import static io.sparktensor.spark.format.hdf5.Fields.skip;
import static io.sparktensor.spark.format.hdf5.Fields.u16;
import static io.sparktensor.spark.format.hdf5.Fields.u8;
import static io.sparktensor.spark.format.hdf5.Hdf5File.damaged;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** A version 1 B-tree. A node has keys and children by turns, and a child's key is its least. */
record BTree1(Hdf5File file, long root, int keyBytes) {
  private static final int ANY_LEVEL = -1;

  private record Node(int level, int count, ByteBuffer entries) {}

  /** Returns the addresses that the leaves hold. */
  List<Long> all() {
    List<Long> found = new ArrayList<>();
    collect(root, ANY_LEVEL, new HashSet<>(), found);
    return found;
  }

  private void collect(long address, int level, Set<Long> seen, List<Long> found) {
    Node node = node(address, level, key -> {});
    for (int i = 0; i < node.count; i++) {
      long child = file.address(skip(node.entries, keyBytes));
      if (!seen.add(child)) {
        throw damaged("a B-tree reaches one node twice", child);
      }
      if (node.level == 0) {
        found.add(child);
      } else {
        collect(child, node.level - 1, seen, found);
      }
    }
  }

  /**
   * Returns a buffer at the key, which its child follows, or null.
   *
   * @param order compares the key at a buffer's position with the wanted one
   * @param check is given all the entries of each node that is loaded, since they have no checksum
   */
  @Nullable ByteBuffer find(ToIntFunction<ByteBuffer> order, Consumer<ByteBuffer> check) {
    int stride = keyBytes + file.getSizeOfOffsets();
    Node node = node(root, ANY_LEVEL, check);
    while (true) {
      ByteBuffer entries = node.entries;
      int at = BTree2.search(node.count, i -> order.applyAsInt(entries.position(i * stride)));
      if (node.level == 0 || at == -1) {
        return at < 0 ? null : entries.position(at * stride);
      }
      entries.position((at < 0 ? -at - 2 : at) * stride + keyBytes);
      node = node(file.address(entries), node.level - 1, check);
    }
  }

  private Node node(long address, int expectedLevel, Consumer<ByteBuffer> check) {
    int start = 8 + 2 * file.getSizeOfOffsets();
    ByteBuffer head = skip(file.signed(address, 8, "TREE"), 1);
    int level = u8(head);
    int count = u16(head);
    if (expectedLevel != ANY_LEVEL && (level != expectedLevel || count == 0)) {
      throw damaged("a B-tree's node does not fit its place", address);
    }
    long length = (long) count * (keyBytes + file.getSizeOfOffsets());
    return new Node(level, count, file.block(address + start, length, "", check));
  }
}
