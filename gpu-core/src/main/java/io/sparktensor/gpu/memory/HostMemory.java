package io.sparktensor.gpu.memory;

import io.sparktensor.kernels.dialect.NativeMemory;
import java.util.function.LongFunction;
import org.apache.arrow.memory.AllocationManager;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.ForeignAllocation;
import org.apache.arrow.memory.ReferenceManager;
import org.jspecify.annotations.Nullable;

/**
 * Hands out pooled host memory as Arrow buffers: pinned while a thread is within its share, else
 * ordinary.
 */
public final class HostMemory {
  /** Ordinary slabs are kept only to spare the page faults of fresh memory. */
  private static final long ORDINARY_KEPT_BYTES = 256 << 20;

  /** Every buffer starts at a multiple of this. */
  public static final int ALIGNMENT = 128;

  /** A vector has many small buffers, which are not worth pinning. */
  private static final long MIN_POOLED_BYTES = 64 << 10;

  /** Finds the memory for the buffers that vectors ask for. */
  private final class VectorMemory implements AllocationManager.Factory {
    @Override
    public AllocationManager create(BufferAllocator owner, long bytes) {
      HostSlab slab = bytes < MIN_POOLED_BYTES ? allocateOrdinary(bytes) : borrow(bytes);
      return new AllocationManager(owner) {
        @Override
        public long getSize() {
          return bytes;
        }

        @Override
        protected long memoryAddress() {
          return slab.address();
        }

        @Override
        protected void release0() {
          slab.free().run();
        }
      };
    }

    @Override
    public ArrowBuf empty() {
      return new ArrowBuf(ReferenceManager.NO_OP, null, 0, 0);
    }
  }

  private final BufferAllocator allocator = ArrowSupport.newRootAllocator(new VectorMemory());
  private final SlabPool<HostSlab> ordinary =
      pool(HostMemory::allocateOrdinary, ORDINARY_KEPT_BYTES);
  private final @Nullable SlabPool<HostSlab> pinned;
  private final PinnedQuota shares = new PinnedQuota();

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
    HostSlab slab = borrow(bytes);
    return allocator.wrapForeignAllocation(
        new ForeignAllocation(SlabPool.slabSize(bytes), slab.address()) {
          @Override
          protected void release0() {
            slab.free().run();
          }
        });
  }

  /** Returns an allocator whose large buffers come from the pools. The caller closes it. */
  public BufferAllocator newAllocator() {
    return allocator.newChildAllocator("spark-tensor", 0, Long.MAX_VALUE);
  }

  /** Tells whether an allocator came from {@link #newAllocator}, or descends from one that did. */
  public boolean backs(BufferAllocator other) {
    return allocator.equals(other.getRoot());
  }

  /** Tells whether the device would gain nothing if a buffer were copied here first. */
  public boolean isReadInPlace(ArrowBuf buffer) {
    return pinned == null || backs(buffer.getReferenceManager().getAllocator());
  }

  private HostSlab borrow(long bytes) {
    Scope owned = new Scope();
    try (Scope unlessLent = new Scope()) {
      SlabPool<HostSlab>.Lease fast = tryPinned(bytes, unlessLent.own(owned));
      long address = owned.own(fast != null ? fast : ordinary.lease(bytes)).slab().address();
      unlessLent.release();
      return new HostSlab(address, owned::close);
    }
  }

  private SlabPool<HostSlab>.@Nullable Lease tryPinned(long bytes, Scope owned) {
    // Pinned memory reaches Java as a ByteBuffer.
    if (pinned == null || bytes > SlabPool.MAX_MAPPED_SLAB) {
      return null;
    }
    PinnedQuota.Claim claim = owned.own(shares.claim(SlabPool.slabSize(bytes), pinned.limit()));
    SlabPool<HostSlab>.Lease lease;
    try {
      lease = claim.isGranted() ? pinned.tryLease(bytes) : null;
    } catch (IllegalStateException refusedByTheDriver) {
      lease = null;
    }
    if (lease == null) {
      claim.waive();
    }
    return lease;
  }

  public void setPinnedLimit(long bytes) {
    if (pinned != null) {
      pinned.setLimit(bytes);
    }
  }

  /** Unpins the idle memory now, and the rest when it is closed. */
  public void freePinned() {
    if (pinned != null) {
      pinned.flush();
    }
  }

  /** Returns the bytes that are pinned, in use or not. */
  public long pinnedBytes() {
    return pinned == null ? 0 : pinned.heldBytes();
  }

  /** Returns the bytes handed out and not yet closed. */
  public long allocatedBytes() {
    return ordinary.leasedBytes() + (pinned == null ? 0 : pinned.leasedBytes());
  }

  private static HostSlab allocateOrdinary(long bytes) {
    long start = NativeMemory.allocate(bytes + ALIGNMENT);
    return new HostSlab((start + ALIGNMENT - 1) & -ALIGNMENT, () -> NativeMemory.free(start));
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
