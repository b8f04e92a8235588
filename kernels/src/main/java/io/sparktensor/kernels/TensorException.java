package io.sparktensor.kernels;

import org.jspecify.annotations.Nullable;

/**
 * Bad input to a tensor function or in a tensor file. The message names the cause and value. It is
 * an illegal argument, which PySpark shows without the JVM's stack.
 */
public final class TensorException extends IllegalArgumentException {
  private static final long serialVersionUID = 1L;

  private final @Nullable String subject;

  /** States a cause. The layer that knows the function or file adds it with {@link #in}. */
  public TensorException(String cause) {
    this(null, cause, null);
  }

  /** States a cause that another exception revealed. */
  public TensorException(String cause, Throwable reason) {
    this(null, cause, reason);
  }

  private TensorException(@Nullable String subject, String message, @Nullable Throwable reason) {
    super(message, reason);
    this.subject = subject;
  }

  /** Returns this error with the function's or file's name in front, unless it has one already. */
  public TensorException in(String functionOrFile) {
    if (subject != null) {
      return this;
    }
    TensorException named =
        new TensorException(functionOrFile, functionOrFile + ": " + getMessage(), getCause());
    named.setStackTrace(getStackTrace());
    return named;
  }
}
