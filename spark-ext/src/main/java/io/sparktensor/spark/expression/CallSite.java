package io.sparktensor.spark.expression;

import io.sparktensor.kernels.functions.Catalog;
import io.sparktensor.kernels.functions.Declaration;
import io.sparktensor.kernels.functions.Parameter;
import java.io.Serializable;
import java.util.List;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * What analysis settled about one call, which the optimiser's rewrites must not change.
 *
 * @param parameters the position in the declaration of each argument that was given; the tensors of
 *     a written array are arguments of their own, with one position
 * @param weak for each argument, whether it was written as a literal array of plain numbers
 * @param names the fields of a struct whose tensors are arguments of their own
 * @param type the type of the function's whole result
 * @param small whether the call is constant, with a result small enough to be a plan's literal
 * @param part the field of the result that the call stands for, or {@link #WHOLE}
 * @param lenient whether a row that the function refuses gives NULL
 * @param refusal what is wrong with the call's constant tensors, if anything
 */
public record CallSite(
    String function,
    List<Integer> parameters,
    List<Boolean> weak,
    List<String> names,
    DataType type,
    boolean small,
    int part,
    boolean lenient,
    @Nullable String refusal)
    implements Serializable {
  static final int WHOLE = -1;

  CallSite(
      String function,
      List<Integer> parameters,
      List<Boolean> weak,
      List<String> names,
      DataType type) {
    this(
        function,
        List.copyOf(parameters),
        List.copyOf(weak),
        List.copyOf(names),
        type,
        false,
        WHOLE,
        false,
        null);
  }

  Declaration declaration() {
    return Catalog.get(function);
  }

  Parameter<?> parameter(int argument) {
    return declaration().parameters().get(parameters.get(argument));
  }

  Declaration.Result result() {
    return part == WHOLE ? declaration().result() : Declaration.Result.TENSOR;
  }

  /** Returns what follows the call in SQL to select its part. */
  String selector() {
    return part == WHOLE ? "" : "." + ((StructType) type).apply(part).name();
  }

  CallSite asSmall() {
    return new CallSite(function, parameters, weak, names, type, true, part, lenient, refusal);
  }

  CallSite asPart(int field) {
    return new CallSite(function, parameters, weak, names, type, small, field, lenient, refusal);
  }

  /** A lenient call is not refused: it gives NULL for every row. */
  CallSite asLenient(boolean isLenient) {
    return new CallSite(function, parameters, weak, names, type, small, part, isLenient, null);
  }

  CallSite refusing(String message) {
    return new CallSite(function, parameters, weak, names, type, small, part, lenient, message);
  }
}
