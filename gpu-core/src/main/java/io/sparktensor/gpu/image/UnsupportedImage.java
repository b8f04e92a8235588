package io.sparktensor.gpu.image;

import io.sparktensor.kernels.TensorException;

/** As an error's cause, marks the image as sound, although it cannot be read. */
public final class UnsupportedImage extends Exception {
  private static final long serialVersionUID = 1L;

  private UnsupportedImage(String message) {
    super(message, null, /* enableSuppression= */ false, /* writableStackTrace= */ false);
  }

  static TensorException of(String cause) {
    return new TensorException(cause, new UnsupportedImage(cause));
  }

  /** Runs the check of a limit. Its error gets the mark, and {@code wayOut} at its end. */
  static void unless(Runnable check, String wayOut) {
    try {
      check.run();
    } catch (TensorException e) {
      throw of(e.getMessage() + wayOut);
    }
  }
}
