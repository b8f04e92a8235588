package io.sparktensor.gpu.opencl;

import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.gpu.memory.SlabPool;
import java.util.concurrent.Semaphore;
import java.util.stream.LongStream;
import org.jocl.CL;
import org.jocl.cl_context;
import org.jocl.cl_mem;

/**
 * The pool of device buffers. A job gets all of its buffers or waits its turn. Jobs end whatever
 * their tasks do, so the wait ends too; a job larger than the limit runs alone.
 */
final class DeviceMemory implements SlabPool.Source<cl_mem> {
  private static final int KIB = 1024;

  private final cl_context context;
  private final SlabPool<cl_mem> pool;
  private final int limitKib;
  private final Semaphore freeKib;

  DeviceMemory(cl_context context, long limit) {
    this.context = context;
    this.pool = new SlabPool<>(this, limit);
    this.limitKib = Math.toIntExact(limit / KIB);
    this.freeKib = new Semaphore(limitKib, true);
  }

  /** Reserves room for buffers of these sizes until {@code scope} closes. */
  void reserve(LongStream sizes, Scope scope) {
    int kib = (int) Math.min(sizes.map(SlabPool::slabSize).sum() / KIB, limitKib);
    freeKib.acquireUninterruptibly(kib);
    scope.own((AutoCloseable) () -> freeKib.release(kib));
  }

  /** Lends a buffer that was reserved, until {@code scope} closes. */
  cl_mem lease(long bytes, Scope scope) {
    return scope.own(pool.lease(bytes)).slab();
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
