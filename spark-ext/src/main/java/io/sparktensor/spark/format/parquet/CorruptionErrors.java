package io.sparktensor.spark.format.parquet;

import io.sparktensor.kernels.TensorException;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.jspecify.annotations.Nullable;

/** Tells damage in a Parquet file from a failure to read it. */
public final class CorruptionErrors {
  private CorruptionErrors() {}

  /** Work on a file's bytes. */
  public interface Decoding<T extends @Nullable Object> {
    T run() throws IOException;
  }

  /**
   * Turns whatever a decoder throws into a {@link TensorException} about {@code part}. Failed reads
   * pass.
   */
  public static <T extends @Nullable Object> T in(String part, Decoding<T> decoding)
      throws IOException {
    try {
      return decoding.run();
    } catch (UncheckedIOException e) {
      throw e.getCause();
    } catch (TensorException e) {
      throw new TensorException(part + ": " + e.getMessage(), e);
    } catch (IOException | RuntimeException e) {
      throw new TensorException(part + " is damaged: " + e, e);
    }
  }
}
