package io.sparktensor.kernels.dialect;

/** The heap of {@code sorting.cl}, in native memory: entries of a key and a position. */
final class JavaSorter {
  private static final long ENTRY_BYTES = 2 * Long.BYTES;

  private JavaSorter() {}

  static long offer(long heap, int count, long key, int position) {
    if (position >= count) {
      sink(heap, count, key, position);
      return key(heap, 0);
    }
    int hole = position;
    // The newest entry has the last position, so it passes its equals.
    for (; hole > 0 && key(heap, (hole - 1) / 2) <= key; hole = (hole - 1) / 2) {
      move(heap, (hole - 1) / 2, hole);
    }
    put(heap, hole, key, position);
    return key(heap, 0);
  }

  static void sort(long heap, int count) {
    for (int last = count - 1; last > 0; last--) {
      long key = key(heap, last);
      long position = position(heap, last);
      move(heap, 0, last);
      sink(heap, last, key, position);
    }
  }

  static long position(long heap, int index) {
    return JavaKernels.loadLong(heap + index * ENTRY_BYTES, 1);
  }

  private static void sink(long heap, int count, long key, long position) {
    int hole = 0;
    while (hole < count / 2) {
      int child = 2 * hole + 1;
      if (child + 1 < count && precedes(key(heap, child), position(heap, child), heap, child + 1)) {
        child++;
      }
      if (!precedes(key, position, heap, child)) {
        break;
      }
      move(heap, child, hole);
      hole = child;
    }
    put(heap, hole, key, position);
  }

  private static boolean precedes(long key, long position, long heap, int index) {
    long other = key(heap, index);
    return key < other || (key == other && position < position(heap, index));
  }

  private static long key(long heap, int index) {
    return JavaKernels.loadLong(heap + index * ENTRY_BYTES, 0);
  }

  private static void move(long heap, int from, int to) {
    put(heap, to, key(heap, from), position(heap, from));
  }

  private static void put(long heap, int index, long key, long position) {
    JavaKernels.storeLong(heap + index * ENTRY_BYTES, 0, key);
    JavaKernels.storeLong(heap + index * ENTRY_BYTES, 1, position);
  }
}
