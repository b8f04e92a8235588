package io.sparktensor.gpu.runtime;

import io.sparktensor.gpu.backend.DeviceException;
import io.sparktensor.kernels.TensorException;

/**
 * Decides what one task does after a device has failed: free the caches, halve the batch, try
 * again, and in the end give up. Not thread-safe.
 */
final class Retry {
  /** Failures in a row that halving cannot explain. */
  private static final int MAX_FAILURES = 4;

  /**
   * Each task of a query that always fails loses the context five times in each of its attempts.
   */
  private static final int MAX_DISTURBANCES = 1000;

  private static final long FIRST_PAUSE_MILLIS = 25;
  private static final int SUCCESSES_BEFORE_DOUBLING = 32;
  private static final String SETTING = "spark.tensor.deviceBytes";

  private final Context context;
  private int maxRows = Integer.MAX_VALUE;
  private int failures;
  private int disturbances;
  private long successes;
  private boolean troubled;

  Retry(Context context) {
    this.context = context;
  }

  /** Returns how many rows the next job may have. */
  int maxRows() {
    return maxRows;
  }

  /** Forgets the failures, for another device. */
  void startOver() {
    maxRows = Integer.MAX_VALUE;
    failures = 0;
  }

  /** Tells whether the last job went well, so that it is safe to start one ahead. */
  boolean isCalm() {
    return !troubled;
  }

  void succeeded() {
    troubled = false;
    failures = 0;
    disturbances = 0;
    if (++successes % SUCCESSES_BEFORE_DOUBLING == 0) {
      maxRows = (int) Math.min(2L * maxRows, Integer.MAX_VALUE);
    }
  }

  /**
   * Prepares another attempt after a job of {@code rows} rows has failed. The task must have no job
   * left on the device.
   *
   * @return false if the device is not worth another attempt
   * @throws TensorException if one row is past the limit
   * @throws IllegalStateException if a kernel does not build
   */
  boolean after(DeviceException failure, int rows) {
    troubled = true;
    return switch (failure.kind()) {
      case TOO_LARGE -> {
        if (rows == 1) {
          throw error(failure);
        }
        halve(rows);
        yield true;
      }
      case NO_MEMORY, LOST -> {
        halve(rows);
        context.freeCaches();
        yield (failure.kind() == DeviceException.Kind.NO_MEMORY && rows > 1)
            || (++failures <= MAX_FAILURES && pause(FIRST_PAUSE_MILLIS << (failures - 1)));
      }
      case LOST_BY_ANOTHER -> {
        context.freeCaches();
        yield ++disturbances <= MAX_DISTURBANCES && pause(FIRST_PAUSE_MILLIS);
      }
      case NOT_BUILT -> throw error(failure);
      case DEAD -> false;
    };
  }

  private void halve(int rows) {
    maxRows = Math.max(rows / 2, 1);
    successes = 0;
  }

  /** Gives other tasks time to let go of their memory. Returns false if the task was cancelled. */
  private static boolean pause(long millis) {
    try {
      Thread.sleep(millis);
      return true;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
  }

  /** Returns what the user is told, once there are no more attempts. */
  RuntimeException error(DeviceException failure) {
    String device = context.device().name();
    String cause = failure.getMessage();
    return switch (failure.kind()) {
      case TOO_LARGE ->
          new TensorException(
                  "one row is too large for %s, or a constant is: %s; raise this setting, or set spark.tensor.device=jvm"
                      .formatted(device, cause),
                  failure)
              .in(SETTING);
      case NO_MEMORY ->
          new TensorException(
                  "%s has no room for one row: %s; raise this setting if it is the limit, or lower it where executors share the device"
                      .formatted(device, cause),
                  failure)
              .in(SETTING);
      case NOT_BUILT ->
          new IllegalStateException(
              "spark.tensor.device: %s could not build a kernel; set auto to compute such kernels on the JVM. %s"
                  .formatted(device, cause),
              failure);
      case LOST, LOST_BY_ANOTHER, DEAD ->
          new IllegalStateException(
              "%s keeps failing, and a new context did not help: %s; check the host with java -jar on the spark-tensor jar, and restart the executor"
                  .formatted(device, cause),
              failure);
    };
  }
}
