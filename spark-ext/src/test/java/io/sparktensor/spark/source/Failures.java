package io.sparktensor.spark.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.sparktensor.kernels.TensorException;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

final class Failures {
  private Failures() {}

  /** Runs a query that must fail, and returns the message of the TensorException behind it. */
  static String messageOf(ThrowingCallable query) {
    Throwable failure = catchThrowable(query);
    assertThat(failure).as("the query's failure").isNotNull();
    TensorException cause = ExceptionUtils.throwableOfType(failure, TensorException.class);
    if (cause == null) {
      throw new AssertionError("the cause is not a TensorException", failure);
    }
    return cause.getMessage();
  }
}
