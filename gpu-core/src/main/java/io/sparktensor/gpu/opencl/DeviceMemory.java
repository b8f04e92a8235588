package io.sparktensor.gpu.opencl;

import io.sparktensor.gpu.backend.Backend;
import io.sparktensor.gpu.backend.DeviceException;
import io.sparktensor.gpu.backend.Job;
import io.sparktensor.gpu.backend.Limits;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.gpu.memory.SlabPool;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.LongStream;
import org.jocl.CL;
import org.jocl.cl_mem;
import org.jspecify.annotations.Nullable;

/**
 * The pool of one context's buffers. Jobs get room in the order in which they ask. One that finds
 * none lands the oldest job in flight, whichever task owns it, so it waits only for the device and
 * never for a task: that rules out a deadlock.
 */
final class DeviceMemory implements SlabPool.Source<cl_mem> {
  /** A buffer that outlasts jobs. */
  record ConstantBuffer(cl_mem buffer, Driver driver, Scope owned) implements Backend.Resident {
    @Override
    public boolean isLost() {
      return driver.isLost();
    }

    @Override
    public void close() {
      owned.close();
    }
  }

  private final OpenClContext context;
  private final SlabPool<cl_mem> pool;
  private final Lock turn = new ReentrantLock(true);

  /** The bytes that each job in flight has reserved, oldest first. */
  private final Map<SubmittedJob, Long> reserved = new LinkedHashMap<>();

  private long reservedBytes;
  private long keptBytes;
  private Limits limits;

  DeviceMemory(OpenClContext context, Limits limits) {
    this.context = context;
    this.limits = limits;
    this.pool = new SlabPool<>(this, limits.shared(deviceSize()));
  }

  private long deviceSize() {
    return context.device.listing().memoryBytes();
  }

  synchronized void setLimits(Limits limits) {
    this.limits = limits;
    pool.setLimit(limits.shared(deviceSize()));
  }

  /** Makes room for buffers of these sizes, until the flight is {@linkplain #forget forgotten}. */
  void reserve(SubmittedJob flight, LongStream sizes) {
    long bytes = sizes.map(SlabPool::slabSize).sum();
    makeRoom(
        bytes,
        () -> {
          reserved.put(flight, bytes);
          reservedBytes += bytes;
        });
  }

  private void makeRoom(long bytes, Runnable take) {
    turn.lock();
    try {
      for (SubmittedJob oldest = tryTake(bytes, take);
          oldest != null;
          oldest = tryTake(bytes, take)) {
        oldest.land();
      }
    } finally {
      turn.unlock();
    }
  }

  /** Returns null if there was room, and else the flight that is in the way. */
  private synchronized @Nullable SubmittedJob tryTake(long bytes, Runnable take) {
    long most = limits.alone(deviceSize());
    if (bytes > most) {
      throw new DeviceException(
          DeviceException.Kind.TOO_LARGE,
          "it needs %s bytes there, and the limit is %s".formatted(bytes, most));
    }
    if (!reserved.isEmpty() && keptBytes + reservedBytes + bytes > limits.shared(deviceSize())) {
      return reserved.keySet().iterator().next();
    }
    if (keptBytes + bytes > most) {
      throw new DeviceException(
          DeviceException.Kind.NO_MEMORY,
          "it needs %s bytes there beside %s of constants in use, and the limit is %s"
              .formatted(bytes, keptBytes, most));
    }
    take.run();
    return null;
  }

  synchronized void forget(SubmittedJob flight) {
    reservedBytes -= Objects.requireNonNull(reserved.remove(flight));
  }

  /** Lends a buffer that was reserved, until {@code scope} closes. */
  cl_mem lease(long bytes, Scope scope) {
    return scope.own(pool.lease(bytes)).slab();
  }

  /** Lets a CPU device work on host memory in place, until {@code scope} closes. */
  cl_mem wrap(Job.Buffer host, Scope scope) {
    long flags =
        CL.CL_MEM_USE_HOST_PTR
            | (host instanceof Job.Read ? CL.CL_MEM_READ_ONLY : CL.CL_MEM_READ_WRITE);
    cl_mem buffer = context.allocate(flags, host.bytes(), Transfers.pointer(host));
    scope.own((AutoCloseable) () -> free(buffer));
    return buffer;
  }

  /** The caller closes the buffer. */
  ConstantBuffer keep(long bytes) {
    long size = SlabPool.slabSize(bytes);
    Scope owned = new Scope();
    try (Scope unlessKept = new Scope()) {
      unlessKept.own(owned).own(context.use());
      makeRoom(size, () -> countKept(size));
      owned.own((AutoCloseable) () -> countKept(-size));
      ConstantBuffer kept = new ConstantBuffer(lease(bytes, owned), context.driver, owned);
      unlessKept.release();
      return kept;
    }
  }

  private synchronized void countKept(long bytes) {
    keptBytes += bytes;
  }

  void freeIdle() {
    pool.flush();
  }

  /** Ends the jobs of a lost context, and from now on keeps no buffer. */
  void retire() {
    List<SubmittedJob> flights;
    synchronized (this) {
      pool.setLimit(0);
      flights = List.copyOf(reserved.keySet());
    }
    flights.forEach(SubmittedJob::land);
  }

  /** Returns what jobs hold, which leaves out the constants. */
  synchronized long leasedBytes() {
    return pool.leasedBytes() - keptBytes;
  }

  long heldBytes() {
    return pool.heldBytes();
  }

  @Override
  public cl_mem allocate(long bytes) {
    return context.allocate(CL.CL_MEM_READ_WRITE, bytes, null);
  }

  @Override
  public void free(cl_mem buffer) {
    context.free(buffer);
  }
}
