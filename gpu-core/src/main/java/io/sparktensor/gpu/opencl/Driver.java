package io.sparktensor.gpu.opencl;

import io.sparktensor.gpu.backend.DeviceException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.IntSupplier;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jspecify.annotations.Nullable;

/**
 * Makes every OpenCL call of one context. It turns a status into an error that names the call, and
 * remembers any failure but a lack of memory: from then on the context counts as lost.
 */
final class Driver {
  /** Stands between us and the driver, so that tests can make any call fail. */
  interface Interceptor {
    /** {@code site} is the class of the caller's lambda, which differs from place to place. */
    int call(String name, Class<?> site, IntSupplier real);
  }

  /** One of OpenCL's calls that give information of a length not known beforehand. */
  interface Query {
    int ask(long size, @Nullable Pointer value, long @Nullable [] needed);
  }

  static final Interceptor DIRECT = (name, site, real) -> real.getAsInt();

  static volatile Interceptor interceptor = DIRECT;

  /** CL_OUT_OF_RESOURCES is not among these: NVIDIA also gives it when a kernel has crashed. */
  private static final Set<Integer> NO_MEMORY =
      Set.of(
          CL.CL_MEM_OBJECT_ALLOCATION_FAILURE, CL.CL_OUT_OF_HOST_MEMORY, CL.CL_INVALID_BUFFER_SIZE);

  private record Loss(String cause, Thread witness) {}

  private final AtomicReference<@Nullable Loss> loss = new AtomicReference<>();

  /** Makes a call whose status the caller judges. */
  static int status(String name, IntSupplier call) {
    return interceptor.call(name, call.getClass(), call);
  }

  void check(String name, IntSupplier call) {
    judge(name, status(name, call));
  }

  /** Makes a call that gives its status through an array. */
  <T> T create(String name, Function<int[], T> call) {
    List<T> created = new ArrayList<>(1);
    IntSupplier real =
        () -> {
          int[] status = new int[1];
          created.add(call.apply(status));
          return status[0];
        };
    judge(name, interceptor.call(name, call.getClass(), real));
    return created.get(0);
  }

  /**
   * Makes a call that gives something up. It never throws, so that all the rest is given up too.
   */
  void release(String name, IntSupplier call) {
    int status = status(name, call);
    if (status != CL.CL_SUCCESS) {
      lose(describe(name, status));
    }
  }

  byte[] bytes(String name, Query query) {
    long[] size = new long[1];
    judge(name, interceptor.call(name, query.getClass(), () -> query.ask(0, null, size)));
    byte[] bytes = new byte[(int) size[0]];
    if (bytes.length > 0) {
      IntSupplier read = () -> query.ask(bytes.length, Pointer.to(bytes), null);
      judge(name, interceptor.call(name, query.getClass(), read));
    }
    return bytes;
  }

  static String text(byte[] bytes) {
    return new String(bytes, StandardCharsets.UTF_8).trim();
  }

  void judge(String name, int status) {
    if (NO_MEMORY.contains(status)) {
      throw new DeviceException(DeviceException.Kind.NO_MEMORY, describe(name, status));
    }
    if (status != CL.CL_SUCCESS) {
      lose(describe(name, status));
      checkNotLost();
    }
  }

  /** Returns the first cause that was given. */
  String lose(String cause) {
    Loss earlier = loss.compareAndExchange(null, new Loss(cause, Thread.currentThread()));
    return earlier == null ? cause : earlier.cause();
  }

  boolean isLost() {
    return loss.get() != null;
  }

  /** Names the first failure, since the later ones follow from it. */
  void checkNotLost() {
    Loss first = loss.get();
    if (first != null) {
      boolean own = first.witness().equals(Thread.currentThread());
      throw new DeviceException(
          own ? DeviceException.Kind.LOST : DeviceException.Kind.LOST_BY_ANOTHER, first.cause());
    }
  }

  static String describe(String name, int status) {
    return "OpenCL's " + name + " failed with " + CL.stringFor_errorCode(status);
  }
}
