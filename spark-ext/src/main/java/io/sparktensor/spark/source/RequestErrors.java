package io.sparktensor.spark.source;

import io.sparktensor.kernels.TensorException;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.SparkException;

/**
 * Errors in the request rather than in the file, which {@code ignoreCorruptFiles} must not hide.
 */
final class RequestErrors {
  private RequestErrors() {}

  /** Spark takes any unchecked exception for damage, so this throws a checked one. */
  static RuntimeException raise(TensorException cause, String file) {
    TensorException named = cause.in(file);
    return ExceptionUtils.asRuntimeException(new SparkException(named.getMessage(), named));
  }
}
