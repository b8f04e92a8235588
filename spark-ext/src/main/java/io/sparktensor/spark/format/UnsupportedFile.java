package io.sparktensor.spark.format;

import io.sparktensor.gpu.memory.Heap;
import io.sparktensor.kernels.TensorException;
import org.apache.commons.lang3.exception.ExceptionUtils;

/**
 * Among an error's causes, marks the file as sound, although it cannot be read. The option that
 * skips damaged files must not drop its rows.
 */
public final class UnsupportedFile extends Exception {
  private static final long serialVersionUID = 1L;

  private UnsupportedFile(String message) {
    super(message, null, /* enableSuppression= */ false, /* writableStackTrace= */ false);
  }

  /** Returns an error that has the mark. */
  public static TensorException of(String cause) {
    return new TensorException(cause, new UnsupportedFile(cause));
  }

  /** Marks an error in the request rather than in the file. */
  public static TensorException of(TensorException error) {
    return of(String.valueOf(error.getMessage()));
  }

  public static boolean caused(TensorException error) {
    return ExceptionUtils.indexOfType(error, UnsupportedFile.class) >= 0;
  }

  /** Refuses a value that the heap cannot hold in a vector, which grows by doubling. */
  public static void requireRoomForValue(long bytes) {
    try {
      Heap.require(2 * bytes, "decoding it");
    } catch (TensorException e) {
      throw of("a value has %s MiB; %s".formatted(bytes >> 20, e.getMessage()));
    }
  }

  /** As {@link Heap#require}, with the mark. */
  public static void requireRoom(long bytes, String what) {
    try {
      Heap.require(bytes, what);
    } catch (TensorException e) {
      throw of(e);
    }
  }
}
