package io.sparktensor.gpu.memory;

import java.util.function.LongFunction;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.ForeignAllocation;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.memory.util.MemoryUtil;
import org.jspecify.annotations.Nullable;

/** Hands out pooled host memory as Arrow buffers: pinned while there is some, else ordinary. */
public final class HostMemory {
  /** Ordinary slabs are kept only to spare the page faults of fresh memory. */
  private static final long ORDINARY_KEPT_BYTES = 256 << 20;

  private static final int ALIGNMENT = 128;

  private final BufferAllocator allocator = new RootAllocator();
  private final SlabPool<HostSlab> ordinary =
      pool(HostMemory::allocateOrdinary, ORDINARY_KEPT_BYTES);
  private final @Nullable SlabPool<HostSlab> pinned;

  /** For a device that works on the host's memory in place. */
  public HostMemory() {
    this.pinned = null;
  }

  public HostMemory(LongFunction<HostSlab> pin, long pinnedLimit) {
    this.pinned = pool(pin, pinnedLimit);
  }

  /**
   * Returns memory of any content. It never waits, so pools cannot deadlock. The caller closes it.
   */
  public ArrowBuf allocate(long bytes) {
    SlabPool<HostSlab>.Lease fast = tryPinned(bytes);
    SlabPool<HostSlab>.Lease lease = fast != null ? fast : ordinary.lease(bytes);
    return allocator.wrapForeignAllocation(
        new ForeignAllocation(lease.bytes(), lease.slab().address()) {
          @Override
          protected void release0() {
            lease.close();
          }
        });
  }

  private SlabPool<HostSlab>.@Nullable Lease tryPinned(long bytes) {
    try {
      return pinned == null ? null : pinned.tryLease(bytes);
    } catch (IllegalStateException refusedByTheDriver) {
      return null;
    }
  }

  /** Returns the bytes handed out and not yet closed. */
  public long allocatedBytes() {
    return ordinary.leasedBytes() + (pinned == null ? 0 : pinned.leasedBytes());
  }

  private static HostSlab allocateOrdinary(long bytes) {
    long start = MemoryUtil.allocateMemory(bytes + ALIGNMENT);
    return new HostSlab((start + ALIGNMENT - 1) & -ALIGNMENT, () -> MemoryUtil.freeMemory(start));
  }

  private static SlabPool<HostSlab> pool(LongFunction<HostSlab> allocate, long limit) {
    return new SlabPool<>(
        new SlabPool.Source<>() {
          @Override
          public HostSlab allocate(long bytes) {
            return allocate.apply(bytes);
          }

          @Override
          public void free(HostSlab slab) {
            slab.free().run();
          }
        },
        limit);
  }
}
