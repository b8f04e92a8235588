package io.sparktensor.spark.source;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.expression.AnalysisErrors;
import io.sparktensor.spark.row.TaskError;
import java.io.Closeable;
import java.io.IOException;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.SparkException;
import org.jspecify.annotations.Nullable;
import scala.collection.AbstractIterator;

/**
 * Throws a split's error from {@code next}. What {@code hasNext} throws, Spark hides behind
 * "Encountered error while reading file".
 */
final class DeferredErrors extends AbstractIterator<Object> implements Closeable {
  private final SplitIterator split;
  private @Nullable Exception failure;

  /** Takes {@code split}. */
  DeferredErrors(SplitIterator split) {
    this.split = split;
  }

  @Override
  public boolean hasNext() {
    try {
      return failure != null || split.hasNext();
    } catch (TensorException damaged) {
      failure = new TaskError(damaged);
    } catch (Exception e) {
      if (!(e instanceof SparkException && e.getCause() instanceof TensorException unsupported)) {
        throw e;
      }
      // This stays a checked exception, so that ignoreCorruptFiles does not skip a sound file.
      failure = AnalysisErrors.of(unsupported);
    }
    return true;
  }

  @Override
  public Object next() {
    if (hasNext() && failure != null) {
      throw ExceptionUtils.asRuntimeException(failure);
    }
    return split.next();
  }

  @Override
  public void close() throws IOException {
    split.close();
  }
}
