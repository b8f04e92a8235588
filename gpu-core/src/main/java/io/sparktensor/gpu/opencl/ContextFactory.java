package io.sparktensor.gpu.opencl;

import io.sparktensor.gpu.backend.DeviceException;
import org.jspecify.annotations.Nullable;

/**
 * Makes a device's contexts, and remembers when that fails. The longer it has failed, the less
 * often the driver is asked again, so that a dead device costs each task little. Not thread-safe.
 */
final class ContextFactory {
  private static final long DEAD_AFTER_NANOS = 1_000_000_000L;
  private static final long LONGEST_REST_NANOS = 30_000_000_000L;

  private final OpenClDevice device;
  private String loss = "";
  private @Nullable String refusal;
  private long firstRefused;
  private long nextAttempt;

  ContextFactory(OpenClDevice device) {
    this.device = device;
  }

  /** Notes why the last context ended, which says more than why there is no new one. */
  void after(String cause) {
    loss = cause + ", and then ";
  }

  /** The caller closes the context. */
  OpenClContext open() {
    long now = System.nanoTime();
    if (refusal == null || now - nextAttempt >= 0) {
      try {
        OpenClContext context = new OpenClContext(device);
        refusal = null;
        return context;
      } catch (DeviceException e) {
        firstRefused = refusal == null ? now : firstRefused;
        refusal = loss + e.getMessage();
        nextAttempt = now + Math.min((now - firstRefused) / 4, LONGEST_REST_NANOS);
      }
    }
    boolean dead = now - firstRefused > DEAD_AFTER_NANOS;
    throw new DeviceException(
        dead ? DeviceException.Kind.DEAD : DeviceException.Kind.LOST, refusal);
  }
}
