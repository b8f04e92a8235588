package io.sparktensor.spark.expression;

import io.sparktensor.kernels.TensorException;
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
import org.apache.spark.sql.catalyst.expressions.NamedArgumentExpression;
import org.apache.spark.sql.catalyst.plans.logical.FunctionSignature;
import org.apache.spark.sql.catalyst.plans.logical.InputParameter;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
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
        Signatures.rearrange(
            new FunctionSignature(Scala.seq(signature)),
            withoutAliases(function, written),
            function.name());
    Map<String, Expression> given = new LinkedHashMap<>();
    for (int position = 0; position < signature.size(); position++) {
      @SuppressWarnings("ReferenceEquality") // a NULL that the user wrote is equal to the marker
      boolean isGiven = arranged.get(position) != absent;
      Parameter<?> parameter = function.parameters().get(position);
      Expression argument = arranged.get(position);
      if (isGiven && !holdsPlace(parameter, argument)) {
        given.put(parameter.name(), parameter.name().equals("axis") ? oneAxis(argument) : argument);
      }
    }
    return given;
  }

  private static List<Expression> withoutAliases(Declaration function, List<Expression> written) {
    List<Expression> arguments = new ArrayList<>(written);
    for (int position = 0; position < function.parameters().size(); position++) {
      Parameter<?> parameter = function.parameters().get(position);
      boolean isGiven =
          (position < written.size() && !(written.get(position) instanceof NamedArgumentExpression))
              || written.stream().anyMatch(each -> isNamed(each, parameter.name()));
      for (int index = 0; index < written.size(); index++) {
        if (isNamed(written.get(index), parameter.alias())) {
          if (isGiven) {
            throw new TensorException(
                "%s is given twice; %s is another name for it"
                    .formatted(parameter.name(), parameter.alias()));
          }
          Expression value = ((NamedArgumentExpression) written.get(index)).value();
          arguments.set(index, new NamedArgumentExpression(parameter.name(), value));
        }
      }
    }
    return arguments;
  }

  private static boolean isNamed(Expression argument, @Nullable String name) {
    return argument instanceof NamedArgumentExpression named && named.key().equalsIgnoreCase(name);
  }

  /** Takes a constant array of one axis for that axis, as {@code axes} would. */
  private static Expression oneAxis(Expression argument) {
    Literal constant =
        argument.dataType() instanceof ArrayType ? Constants.literal(argument) : null;
    if (constant == null || !(constant.value() instanceof ArrayData axes)) {
      return argument;
    }
    if (axes.numElements() != 1) {
      throw new TensorException("it works along one axis, but is given the axes " + constant);
    }
    DataType type = ((ArrayType) constant.dataType()).elementType();
    return new Literal(axes.isNullAt(0) ? null : axes.get(0, type), type);
  }

  /** A Column cannot name an argument, so the Java API skips a parameter with an empty struct. */
  private static boolean holdsPlace(Parameter<?> parameter, Expression argument) {
    return parameter.isOptional()
        && argument.dataType() instanceof StructType struct
        && struct.isEmpty();
  }
}
