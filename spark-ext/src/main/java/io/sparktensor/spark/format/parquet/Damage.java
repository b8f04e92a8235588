package io.sparktensor.spark.format.parquet;

import io.sparktensor.kernels.TensorException;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.spark.SparkThrowable;
import org.apache.spark.TaskKilledException;
import org.jspecify.annotations.Nullable;

/** Tells damage in a Parquet file from a failure to read it. */
public final class Damage {
  private Damage() {}

  /** Work on a file's bytes. */
  public interface Decoding<T extends @Nullable Object> {
    T run() throws IOException;
  }

  /**
   * Turns whatever a decoder throws into a {@link TensorException} about {@code part}. Failed reads
   * and Spark's own errors pass.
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
      if (e instanceof TaskKilledException || e instanceof SparkThrowable) {
        throw e;
      }
      throw new TensorException(part + " is damaged: " + e, e);
    }
  }
}
