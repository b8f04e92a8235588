package io.sparktensor.spark.catalyst.expression;

import io.sparktensor.kernels.functions.Catalog;
import io.sparktensor.kernels.functions.Parameter;
import java.io.Serializable;
import java.util.List;
import org.apache.spark.sql.types.DataType;

/**
 * What analysis settled about one call, which the optimiser's rewrites must not change.
 *
 * @param parameters the position in the declaration of each argument that was given
 * @param weak for each argument, whether it was written as a literal array of plain numbers
 * @param small whether the call is constant, with a result small enough to be a plan's literal
 */
public record CallSite(
    String function, List<Integer> parameters, List<Boolean> weak, DataType type, boolean small)
    implements Serializable {

  Parameter<?> parameter(int argument) {
    return Catalog.get(function).parameters().get(parameters.get(argument));
  }

  CallSite asSmall() {
    return new CallSite(function, parameters, weak, type, true);
  }
}
