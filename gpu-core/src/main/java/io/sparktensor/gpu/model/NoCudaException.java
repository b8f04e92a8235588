package io.sparktensor.gpu.model;

import org.jspecify.annotations.Nullable;

/** Says why ONNX Runtime cannot use a GPU. */
public final class NoCudaException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  NoCudaException(String cause, @Nullable Throwable reason) {
    super(cause, reason);
  }
}
