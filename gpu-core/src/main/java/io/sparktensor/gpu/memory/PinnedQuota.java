package io.sparktensor.gpu.memory;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/**
 * Divides the pinned memory evenly among the threads that hold any host memory; a task is a thread.
 * Nothing is taken back: one that has more than its share gets no more until it has less.
 */
final class PinnedQuota {
  /** One buffer's part of its thread's share. Any thread may close it. */
  final class Claim implements AutoCloseable {
    private final Thread holder = Thread.currentThread();
    private long bytes;

    boolean isGranted() {
      return bytes > 0;
    }

    /** Gives back the share, though the thread still holds a buffer. */
    void waive() {
      synchronized (PinnedQuota.this) {
        Objects.requireNonNull(holdings.get(holder)).bytes -= bytes;
        bytes = 0;
      }
    }

    @Override
    public void close() {
      synchronized (PinnedQuota.this) {
        waive();
        if (--Objects.requireNonNull(holdings.get(holder)).buffers == 0) {
          holdings.remove(holder);
        }
      }
    }
  }

  private static final class Holding {
    int buffers;
    long bytes;
  }

  private final Map<Thread, Holding> holdings = new HashMap<>();

  /** Asks for {@code bytes} out of {@code total}. The caller closes the claim, granted or not. */
  synchronized Claim claim(long bytes, long total) {
    Claim claim = new Claim();
    Holding holding = holdings.computeIfAbsent(claim.holder, any -> new Holding());
    holding.buffers++;
    if (holding.bytes + bytes <= total / holdings.size()) {
      holding.bytes += bytes;
      claim.bytes = bytes;
    }
    return claim;
  }
}
