package io.sparktensor.gpu.opencl;

import com.sun.jna.Memory;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Platform;
import java.util.BitSet;
import java.util.function.Supplier;

/**
 * Puts the JVM's signal handlers back after a driver has replaced them. PoCL does so as it starts:
 * with its handler, an integer division by zero anywhere in the JVM gives a number instead of an
 * exception. The LLVM inside it takes the other signals, which the JVM needs for safepoints.
 */
final class SignalHandlers {
  private static final int SIGNALS = 32;

  /** More than {@code struct sigaction} takes on any platform. It is never looked into. */
  private static final int ACTION_BYTES = 256;

  private SignalHandlers() {}

  static synchronized <T> T keptDuring(Supplier<T> driverCalls) {
    if (Platform.isWindows()) {
      return driverCalls.get();
    }
    com.sun.jna.Function sigaction =
        NativeLibrary.getInstance(Platform.C_LIBRARY_NAME).getFunction("sigaction");
    Memory saved = new Memory((long) SIGNALS * ACTION_BYTES);
    BitSet read = new BitSet();
    for (int signal = 1; signal < SIGNALS; signal++) {
      read.set(
          signal,
          sigaction.invokeInt(
                  new Object[] {signal, null, saved.share((long) signal * ACTION_BYTES)})
              == 0);
    }
    try {
      return driverCalls.get();
    } finally {
      read.stream()
          .forEach(
              signal ->
                  sigaction.invokeInt(
                      new Object[] {signal, saved.share((long) signal * ACTION_BYTES), null}));
    }
  }
}
