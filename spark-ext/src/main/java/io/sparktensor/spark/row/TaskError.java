package io.sparktensor.spark.row;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.shim.Internals;
import io.sparktensor.spark.shim.Scala;
import java.util.Iterator;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.spark.QueryContext;
import org.apache.spark.SparkIllegalArgumentException;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.InputFileBlockHolder;

/**
 * A {@link TensorException} on its way out of a task. Spark 4 hands an error with one of its
 * conditions to the caller as it is, and PySpark then shows only the message. Any other arrives
 * inside "Job aborted", with two stack traces.
 */
public sealed class TaskError extends SparkIllegalArgumentException {
  private static final long serialVersionUID = 1L;

  /** The error of a call that was evaluated row by row, which {@code try_tensor} catches. */
  public static final class InCall extends TaskError {
    private static final long serialVersionUID = 1L;

    private InCall(TensorException cause) {
      super(cause, currentFile());
    }
  }

  private final String message;

  public TaskError(TensorException cause) {
    this(cause, "");
  }

  /** {@code place} says where the row came from, or is empty. */
  public TaskError(TensorException cause, String place) {
    this(cause.getMessage() + (place.isEmpty() ? "" : "\nThe row is from " + place), cause);
  }

  private TaskError(String message, TensorException cause) {
    super(
        Internals.OWN_TEXT_CONDITION,
        Scala.map(Map.of("errorMessage", message)),
        new QueryContext[0],
        "",
        cause);
    this.message = message;
  }

  /** Returns what a call that refuses its row throws. On the driver that is the cause itself. */
  public static RuntimeException inCall(TensorException cause) {
    return TaskContext.get() == null ? cause : new InCall(cause);
  }

  /** Returns the file that the task is reading, or else an empty string. */
  public static String currentFile() {
    return InputFileBlockHolder.getInputFilePath().toString();
  }

  /**
   * Returns what to throw in place of {@code failure}, which stays as it is unless it is ours. A
   * fault that is no row's, such as a model that cannot run, is an illegal state around our error.
   */
  public static RuntimeException of(RuntimeException failure) {
    Throwable own = failure instanceof IllegalStateException ? failure.getCause() : failure;
    return own instanceof TensorException cause && TaskContext.get() != null
        ? new TaskError(cause)
        : failure;
  }

  public static <T> T around(Supplier<T> work) {
    try {
      return work.get();
    } catch (RuntimeException e) {
      throw of(e);
    }
  }

  /** As {@link #around}, for starting an iterator and for each of its steps. */
  public static <T> Iterator<T> aroundEach(Supplier<Iterator<T>> start) {
    Iterator<T> values = around(start);
    return new Iterator<>() {
      @Override
      public boolean hasNext() {
        try {
          return values.hasNext();
        } catch (RuntimeException e) {
          throw of(e);
        }
      }

      @Override
      public T next() {
        try {
          return values.next();
        } catch (RuntimeException e) {
          throw of(e);
        }
      }
    };
  }

  /** Leaves out the condition and the SQLSTATE, which are the same for all our errors. */
  @Override
  public String getMessage() {
    return message;
  }
}
