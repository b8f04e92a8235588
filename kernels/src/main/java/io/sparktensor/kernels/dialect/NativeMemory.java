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

  /** As {@link #copy} for 1, 2, 4 or 8 bytes, without the cost of its call. */
  public static void copyElement(long from, long to, int bytes) {
    switch (bytes) {
      case 1 -> UNSAFE.putByte(to, UNSAFE.getByte(from));
      case 2 -> UNSAFE.putShort(to, UNSAFE.getShort(from));
      case 4 -> UNSAFE.putInt(to, UNSAFE.getInt(from));
      default -> UNSAFE.putLong(to, UNSAFE.getLong(from));
    }
  }

  public static void putByte(long address, byte value) {
    UNSAFE.putByte(address, value);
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
