package io.sparktensor.gpu.memory;

import io.sparktensor.kernels.TensorException;

/** Refuses a value that is too large for the Java heap, since running out of it ends the JVM. */
public final class Heap {
  /**
   * A value needs room beside itself: an operator of Spark's that passes it on copies it into a
   * buffer of twice its size.
   */
  private static final int ROOM = 4;

  private static final long BYTES = Runtime.getRuntime().maxMemory();

  private Heap() {}

  /** Call this before taking the memory. {@code what} names the value, as in "the result". */
  public static void require(long bytes, String what) {
    if (bytes > BYTES / ROOM) {
      throw new TensorException(
          ("%s takes %s MiB, but one value may take a quarter of the heap, which has %s MiB;"
                  + " raise spark.executor.memory (in local mode, spark.driver.memory)")
              .formatted(what, bytes >> 20, BYTES >> 20));
    }
  }

  /** Returns an array for a value, or refuses it as {@link #require} does. */
  public static byte[] allocate(int bytes, String what) {
    require(bytes, what);
    return new byte[bytes];
  }
}
