package io.sparktensor.gpu.memory;

import java.nio.ByteBuffer;
import org.apache.arrow.memory.AllocationManager;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.memory.util.MemoryUtil;

/** Says why the Arrow on the class path cannot work in this JVM, which Arrow itself does not. */
public final class ArrowSupport {
  private ArrowSupport() {}

  /** Refuses an Arrow that is too old for this Java, as an application starts. */
  public static void checkJavaVersion() {
    // Without this, Arrow does not load at all, and a driver that computes nothing may lack it.
    if (ByteBuffer.class.getModule().isOpen("java.nio", MemoryUtil.class.getModule())) {
      checkDirectBuffers();
    }
  }

  /** Tries the call rather than compare versions: a vendor's Spark 3.5 may have a later Arrow. */
  private static void checkDirectBuffers() {
    try {
      MemoryUtil.directBuffer(0, 0);
    } catch (UnsupportedOperationException e) {
      throw new IllegalStateException(
          "spark-tensor cannot run on Java %s with Arrow 12 or older, which Spark 3.5 has; run the driver and the executors on Java 17, or use Spark 4"
              .formatted(Runtime.version().feature()),
          e);
    }
  }

  static BufferAllocator newRootAllocator(AllocationManager.Factory memory) {
    try {
      checkDirectBuffers();
      return new RootAllocator(
          RootAllocator.configBuilder().allocationManagerFactory(memory).build());
    } catch (ExceptionInInitializerError | NoClassDefFoundError e) {
      throw new IllegalStateException(
          "Arrow did not load on Java %s; a JVM that spark-submit did not start needs the options in spark-tensor's conf/jvm.options"
              .formatted(Runtime.version().feature()),
          e);
    }
  }
}
