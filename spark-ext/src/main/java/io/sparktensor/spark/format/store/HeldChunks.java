package io.sparktensor.spark.format.store;

import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Unpacked chunks that wait on the heap for later batches. All tasks together get a quarter. */
final class HeldChunks implements AutoCloseable {
  private static final AtomicLong ROOM = new AtomicLong(Runtime.getRuntime().maxMemory() / 4);

  /** About what the heap needs to keep track of a chunk. */
  private static final int OVERHEAD_BYTES = 128;

  private record Use(long chunk, long lastBatch) {}

  private final int chunkBytes;
  private final Map<Long, byte[]> held = new HashMap<>();
  private final Queue<Use> uses = new PriorityQueue<>(Comparator.comparingLong(Use::lastBatch));
  private final Deque<byte[]> free = new ArrayDeque<>();
  private long taken;

  HeldChunks(int chunkBytes) {
    this.chunkBytes = chunkBytes;
  }

  byte @Nullable [] get(long chunk) {
    return held.get(chunk);
  }

  /** Returns a buffer to unpack a chunk into, or null if there is no room. */
  byte @Nullable [] buffer() {
    if (free.isEmpty()) {
      long cost = (long) chunkBytes + OVERHEAD_BYTES;
      if (ROOM.getAndUpdate(room -> room < cost ? room : room - cost) < cost) {
        return null;
      }
      taken += cost;
      free.push(new byte[chunkBytes]);
    }
    return free.pop();
  }

  void hold(long chunk, byte[] buffer, long lastBatch) {
    held.put(chunk, buffer);
    uses.add(new Use(chunk, lastBatch));
  }

  /** Lets go of the chunks that only earlier batches need. */
  void dropBefore(long batch) {
    while (!uses.isEmpty() && uses.element().lastBatch < batch) {
      free.push(held.remove(uses.remove().chunk));
    }
  }

  @Override
  public void close() {
    dropBefore(Long.MAX_VALUE);
    free.clear();
    ROOM.addAndGet(taken);
    taken = 0;
  }
}
