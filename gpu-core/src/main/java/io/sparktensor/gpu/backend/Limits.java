package io.sparktensor.gpu.backend;

/**
 * Bounds on what one device's jobs hold, in bytes.
 *
 * @param pinnedBytes host memory that the driver pins, or {@link #AUTO}
 * @param deviceBytes memory on the device, or {@link #AUTO}; more than it has means all of it
 */
public record Limits(long pinnedBytes, long deviceBytes) {
  /** Stands for a bound that follows from the size of the device. */
  public static final long AUTO = -1;

  public static final Limits DEFAULT = new Limits(AUTO, AUTO);

  public long pinned(long deviceSize) {
    return pinnedBytes == AUTO ? Math.min(deviceSize / 4, 2L << 30) : pinnedBytes;
  }

  /** Returns what all jobs, constants and idle buffers share. */
  public long shared(long deviceSize) {
    return deviceBytes == AUTO ? Math.min(deviceSize / 4, 8L << 30) : alone(deviceSize);
  }

  /** Returns what a job may take when it runs alone. */
  public long alone(long deviceSize) {
    return deviceBytes == AUTO ? deviceSize : Math.min(deviceBytes, deviceSize);
  }
}
