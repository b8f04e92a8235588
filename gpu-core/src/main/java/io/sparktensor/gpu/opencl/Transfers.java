package io.sparktensor.gpu.opencl;

import io.sparktensor.gpu.backend.Job;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.cl_command_queue;
import org.jocl.cl_event;
import org.jocl.cl_mem;

/**
 * Starts copies without waiting for them. They must not block: NVIDIA's driver holds a lock during
 * a blocking copy, so that all tasks take turns.
 *
 * <p>JOCL's public calls spend a spinning thread on each such copy, only to keep its buffer from
 * the collector. Ours are pooled native memory, so this goes straight to the calls behind those.
 */
final class Transfers {
  private static final MethodHandle WRITE = find("clEnqueueWriteBuffer");
  private static final MethodHandle READ = find("clEnqueueReadBuffer");

  private Transfers() {}

  static void upload(
      Driver driver, cl_command_queue queue, cl_mem buffer, Job.Read host, cl_event event) {
    driver.check(
        "clEnqueueWriteBuffer",
        () -> call(WRITE, queue, buffer, pointer(host), host.bytes(), event));
  }

  static void download(
      Driver driver, cl_command_queue queue, cl_mem buffer, Job.Write host, cl_event event) {
    driver.check(
        "clEnqueueReadBuffer",
        () -> call(READ, queue, buffer, pointer(host), host.wanted(), event));
  }

  static Pointer pointer(Job.Buffer host) {
    int bytes = Math.toIntExact(host.bytes());
    return Pointer.to(
        host instanceof Job.Read read
            ? read.host().nioBuffer(read.start(), bytes)
            : ((Job.Write) host).host().nioBuffer(0, bytes));
  }

  private static int call(
      MethodHandle copy,
      cl_command_queue queue,
      cl_mem buffer,
      Pointer host,
      long bytes,
      cl_event event) {
    try {
      return (int)
          copy.invokeExact(queue, buffer, false, 0L, bytes, host, 0, (cl_event[]) null, event);
    } catch (RuntimeException | Error e) {
      throw e;
    } catch (Throwable e) {
      throw new IllegalStateException(e);
    }
  }

  private static MethodHandle find(String call) {
    MethodType type =
        MethodType.methodType(
            int.class,
            cl_command_queue.class,
            cl_mem.class,
            boolean.class,
            long.class,
            long.class,
            Pointer.class,
            int.class,
            cl_event[].class,
            cl_event.class);
    try {
      return MethodHandles.privateLookupIn(CL.class, MethodHandles.lookup())
          .findStatic(CL.class, call + "Native", type);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("JOCL 2.0.6 must be on the class path", e);
    }
  }
}
