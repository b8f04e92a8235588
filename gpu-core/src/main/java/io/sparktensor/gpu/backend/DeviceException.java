package io.sparktensor.gpu.backend;

import org.jspecify.annotations.Nullable;

/** A device could not do a job. The job changed nothing, so it may be tried again. */
public final class DeviceException extends IllegalStateException {
  private static final long serialVersionUID = 1L;

  /** What went wrong, and so what might help. */
  public enum Kind {
    /** The device's compiler refused a program. Other programs may still build. */
    NOT_BUILT,
    /** The job alone needs more memory than the limit allows. */
    TOO_LARGE,
    /** The memory is not to be had now. */
    NO_MEMORY,
    /** Nothing in the device's context can be trusted. The next job gets a new one. */
    LOST,
    /** As {@link #LOST}, but another task's call was the first to fail. */
    LOST_BY_ANOTHER,
    /** The driver has been refusing a new context for a while. */
    DEAD
  }

  private final Kind kind;

  public DeviceException(Kind kind, String message) {
    this(kind, message, null);
  }

  public DeviceException(Kind kind, String message, @Nullable Throwable cause) {
    super(message, cause);
    this.kind = kind;
  }

  public Kind kind() {
    return kind;
  }
}
