package io.sparktensor.gpu.memory;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Reuses blocks of memory that are slow to make. Leased and idle slabs together stay within a
 * limit, and idle ones are freed to make room. Thread-safe.
 *
 * @param <S> the handle of a slab
 */
public final class SlabPool<S> {
  /** Makes and frees slabs. */
  public interface Source<S> {
    S allocate(long bytes);

    void free(S slab);
  }

  /** A slab on loan. Closing returns it. */
  public final class Lease implements AutoCloseable {
    private final S slab;
    private final long bytes;
    private boolean returned;

    private Lease(S slab, long bytes) {
      this.slab = slab;
      this.bytes = bytes;
    }

    public S slab() {
      return slab;
    }

    public long bytes() {
      return bytes;
    }

    @Override
    public void close() {
      giveBack(this);
    }
  }

  private static final long MIN_SLAB = 4096;

  private final Source<S> source;
  private final long limit;
  private final TreeMap<Long, Deque<S>> idle = new TreeMap<>();
  private long idleBytes;
  private long leasedBytes;

  public SlabPool(Source<S> source, long limit) {
    this.source = source;
    this.limit = limit;
  }

  /** Rounds up to one of four sizes for each power of two, so that slabs fit later requests. */
  public static long slabSize(long bytes) {
    long step = Math.max(Long.highestOneBit(bytes) / 4, MIN_SLAB);
    return Math.max((bytes + step - 1) / step, 1) * step;
  }

  /** Returns null rather than pass the limit. The caller closes the lease. */
  public @Nullable Lease tryLease(long bytes) {
    return lease(bytes, false);
  }

  /** Passes the limit if it must, and then keeps nothing idle until it is below it again. */
  public Lease lease(long bytes) {
    return Objects.requireNonNull(lease(bytes, true));
  }

  private @Nullable Lease lease(long bytes, boolean pastLimit) {
    long size = slabSize(bytes);
    List<S> evicted;
    synchronized (this) {
      if (idle.containsKey(size)) {
        leasedBytes += size;
        return new Lease(takeIdle(size), size);
      }
      if (!pastLimit && leasedBytes + size > limit) {
        return null;
      }
      leasedBytes += size;
      evicted = evict();
    }
    Lease lease = null;
    try {
      evicted.forEach(source::free);
      lease = new Lease(source.allocate(size), size);
      return lease;
    } finally {
      if (lease == null) {
        synchronized (this) {
          leasedBytes -= size;
        }
      }
    }
  }

  private void giveBack(Lease lease) {
    List<S> evicted;
    synchronized (this) {
      if (lease.returned) {
        return;
      }
      lease.returned = true;
      leasedBytes -= lease.bytes;
      idleBytes += lease.bytes;
      idle.computeIfAbsent(lease.bytes, size -> new ArrayDeque<>()).push(lease.slab);
      evicted = evict();
    }
    evicted.forEach(source::free);
  }

  private List<S> evict() {
    List<S> evicted = new ArrayList<>();
    while (idleBytes > 0 && idleBytes + leasedBytes > limit) {
      evicted.add(takeIdle(idle.lastKey()));
    }
    return evicted;
  }

  private S takeIdle(long size) {
    Deque<S> slabs = Objects.requireNonNull(idle.get(size));
    S slab = slabs.pop();
    if (slabs.isEmpty()) {
      idle.remove(size);
    }
    idleBytes -= size;
    return slab;
  }

  public synchronized long leasedBytes() {
    return leasedBytes;
  }
}
