package io.sparktensor.gpu.memory;

import java.util.ArrayDeque;
import java.util.Deque;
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
  /** Makes and frees slabs. Freeing never fails. */
  public interface Source<S> {
    S allocate(long bytes);

    void free(S slab);
  }

  /** A slab on loan. Closing returns it. */
  public final class Lease implements AutoCloseable {
    private final S slab;
    private final long bytes;
    private final int generation;
    private boolean returned;

    private Lease(S slab, long bytes, int generation) {
      this.slab = slab;
      this.bytes = bytes;
      this.generation = generation;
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

  /** The largest slab that a {@code ByteBuffer} can span. It holds the largest tensor. */
  static final long MAX_MAPPED_SLAB = 2047L << 20;

  private static final long MIN_SLAB = 4096;

  private final Source<S> source;
  private final TreeMap<Long, Deque<S>> idle = new TreeMap<>();
  private long limit;
  private long idleBytes;
  private long leasedBytes;
  private int generation;

  public SlabPool(Source<S> source, long limit) {
    this.source = source;
    this.limit = limit;
  }

  /** Rounds up to one of four sizes for each power of two, so that slabs fit later requests. */
  public static long slabSize(long bytes) {
    long step = Math.max(Long.highestOneBit(bytes) / 4, MIN_SLAB);
    long rounded = Math.max((bytes + step - 1) / step, 1) * step;
    return bytes <= MAX_MAPPED_SLAB ? Math.min(rounded, MAX_MAPPED_SLAB) : rounded;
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
    int madeIn;
    synchronized (this) {
      if (idle.containsKey(size)) {
        leasedBytes += size;
        return new Lease(takeIdle(size), size, generation);
      }
      if (!pastLimit && leasedBytes + size > limit) {
        return null;
      }
      leasedBytes += size;
      madeIn = generation;
      evictDownTo(limit);
    }
    Lease lease = null;
    try {
      lease = new Lease(source.allocate(size), size, madeIn);
      return lease;
    } finally {
      if (lease == null) {
        uncount(size);
      }
    }
  }

  private void giveBack(Lease lease) {
    synchronized (this) {
      if (lease.returned) {
        return;
      }
      lease.returned = true;
      if (lease.generation == generation && heldBytes() <= limit) {
        leasedBytes -= lease.bytes;
        idleBytes += lease.bytes;
        idle.computeIfAbsent(lease.bytes, size -> new ArrayDeque<>()).push(lease.slab);
        return;
      }
    }
    source.free(lease.slab);
    uncount(lease.bytes);
  }

  private synchronized void uncount(long bytes) {
    leasedBytes -= bytes;
  }

  /** Frees under the lock, so that no thread takes the room before it is really there. */
  private void evictDownTo(long bytes) {
    while (idleBytes > 0 && heldBytes() > bytes) {
      source.free(takeIdle(idle.lastKey()));
    }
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

  /** Frees the idle slabs now, and those on loan when they come back. */
  public synchronized void flush() {
    generation++;
    evictDownTo(0);
  }

  public synchronized void setLimit(long limit) {
    this.limit = limit;
    evictDownTo(limit);
  }

  public synchronized long limit() {
    return limit;
  }

  public synchronized long leasedBytes() {
    return leasedBytes;
  }

  /** Returns the leased and the idle bytes. */
  public synchronized long heldBytes() {
    return idleBytes + leasedBytes;
  }
}
