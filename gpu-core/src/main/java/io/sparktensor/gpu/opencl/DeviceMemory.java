package io.sparktensor.gpu.opencl;

import io.sparktensor.gpu.backend.Backend;
import io.sparktensor.gpu.backend.Job;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.gpu.memory.SlabPool;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.stream.LongStream;
import org.jocl.CL;
import org.jocl.cl_context;
import org.jocl.cl_mem;

/**
 * The pool of device buffers. A job that finds no room lands the oldest job in flight, whichever
 * task owns it, so no task ever waits for another. A job larger than the limit runs alone.
 */
final class DeviceMemory implements SlabPool.Source<cl_mem> {
  /** A buffer outside the pool. */
  record Kept(cl_mem buffer, DeviceMemory owner) implements Backend.Resident {
    @Override
    public void close() {
      owner.free(buffer);
    }
  }

  private final cl_context context;
  private final SlabPool<cl_mem> pool;
  private final long limit;

  /** The bytes that each job in flight has reserved, oldest first. */
  private final Map<Flight, Long> reserved = new LinkedHashMap<>();

  private long reservedBytes;

  DeviceMemory(cl_context context, long limit) {
    this.context = context;
    this.pool = new SlabPool<>(this, limit);
    this.limit = limit;
  }

  /** Makes room for buffers of these sizes, until the flight is {@linkplain #forget forgotten}. */
  void reserve(Flight flight, LongStream sizes) {
    long bytes = sizes.map(SlabPool::slabSize).sum();
    while (true) {
      Flight oldest;
      synchronized (this) {
        if (reserved.isEmpty() || reservedBytes + bytes <= limit) {
          reserved.put(flight, bytes);
          reservedBytes += bytes;
          return;
        }
        oldest = reserved.keySet().iterator().next();
      }
      oldest.land();
    }
  }

  synchronized void forget(Flight flight) {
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
    cl_mem buffer =
        Status.create(
            "clCreateBuffer",
            status ->
                CL.clCreateBuffer(context, flags, host.bytes(), Transfers.pointer(host), status));
    scope.own((AutoCloseable) () -> free(buffer));
    return buffer;
  }

  /** The caller closes the buffer. */
  Kept keep(long bytes) {
    return new Kept(allocate(bytes), this);
  }

  long leasedBytes() {
    return pool.leasedBytes();
  }

  @Override
  public cl_mem allocate(long bytes) {
    return Status.create(
        "clCreateBuffer",
        status -> CL.clCreateBuffer(context, CL.CL_MEM_READ_WRITE, bytes, null, status));
  }

  @Override
  public void free(cl_mem buffer) {
    Status.check("clReleaseMemObject", CL.clReleaseMemObject(buffer));
  }
}
