package io.sparktensor.kernels.dialect;

import java.lang.reflect.Field;
import sun.misc.Unsafe;

/** Memory outside the heap, by address. Arrow has these methods too, but not in Spark 3.5. */
public final class NativeMemory {
  static final Unsafe UNSAFE = findUnsafe();

  private NativeMemory() {}

  /** Returns the address of memory of any content. The caller frees it. */
  public static long allocate(long bytes) {
    return UNSAFE.allocateMemory(bytes);
  }

  public static void free(long address) {
    UNSAFE.freeMemory(address);
  }

  public static void copy(long from, long to, long bytes) {
    UNSAFE.copyMemory(from, to, bytes);
  }

  private static Unsafe findUnsafe() {
    try {
      Field field = Unsafe.class.getDeclaredField("theUnsafe");
      field.setAccessible(true);
      return (Unsafe) field.get(null);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("this JVM gives no access to native memory", e);
    }
  }
}
