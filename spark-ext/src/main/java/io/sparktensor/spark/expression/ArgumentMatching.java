package io.sparktensor.spark.expression;

import io.sparktensor.kernels.functions.Declaration;
import io.sparktensor.kernels.functions.Parameter;
import io.sparktensor.spark.shim.Scala;
import io.sparktensor.spark.shim.Signatures;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.FunctionSignature;
import org.apache.spark.sql.catalyst.plans.logical.InputParameter;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import scala.Option;

/** Finds the parameter that each of a call's arguments is for. */
final class ArgumentMatching {
  private ArgumentMatching() {}

  /** Returns the arguments that were given, by position or by name, in the declaration's order. */
  static Map<String, Expression> byParameter(Declaration function, List<Expression> written) {
    Expression absent = new Literal(null, DataTypes.NullType);
    List<InputParameter> signature = new ArrayList<>();
    for (Parameter<?> parameter : function.parameters()) {
      Option<Expression> fallback = Option.apply(parameter.isOptional() ? absent : null);
      signature.add(new InputParameter(parameter.name(), fallback));
    }
    List<Expression> arranged =
        Signatures.rearrange(new FunctionSignature(Scala.seq(signature)), written, function.name());
    Map<String, Expression> given = new LinkedHashMap<>();
    for (int position = 0; position < signature.size(); position++) {
      @SuppressWarnings("ReferenceEquality") // a NULL that the user wrote is equal to the marker
      boolean isGiven = arranged.get(position) != absent;
      if (isGiven && !holdsPlace(function.parameters().get(position), arranged.get(position))) {
        given.put(signature.get(position).name(), arranged.get(position));
      }
    }
    return given;
  }

  /** A Column cannot name an argument, so the Java API skips a parameter with an empty struct. */
  private static boolean holdsPlace(Parameter<?> parameter, Expression argument) {
    return parameter.isOptional()
        && argument.dataType() instanceof StructType struct
        && struct.isEmpty();
  }
}
