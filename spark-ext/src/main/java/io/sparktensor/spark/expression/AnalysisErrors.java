package io.sparktensor.spark.expression;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.shim.Internals;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.QueryContext;
import org.apache.spark.sql.AnalysisException;
import scala.Option;
import scala.collection.immutable.Map$;

/** Reports a faulty call as Spark reports its own faults of analysis. */
public final class AnalysisErrors {
  /** PySpark needs an error to have one of Spark's conditions. This one's text is all ours. */
  private static final String CONDITION = Internals.OWN_TEXT_CONDITION;

  private AnalysisErrors() {}

  public static RuntimeException raise(TensorException cause) {
    return ExceptionUtils.asRuntimeException(of(cause));
  }

  public static AnalysisException of(TensorException cause) {
    return new AnalysisException(
        cause.getMessage(),
        Option.empty(),
        Option.empty(),
        Option.<Throwable>apply(cause),
        Option.apply(CONDITION),
        Map$.MODULE$.<String, String>empty().updated("errorMessage", cause.getMessage()),
        new QueryContext[0]);
  }
}
