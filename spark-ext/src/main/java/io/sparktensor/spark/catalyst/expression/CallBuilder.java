package io.sparktensor.spark.catalyst.expression;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.Catalog;
import io.sparktensor.kernels.functions.Declaration;
import io.sparktensor.kernels.functions.Parameter;
import io.sparktensor.kernels.ops.Concatenation;
import io.sparktensor.kernels.plan.Analysis;
import io.sparktensor.kernels.plan.Formula;
import io.sparktensor.spark.catalyst.interop.Scala;
import io.sparktensor.spark.catalyst.version.Bases;
import io.sparktensor.spark.column.TensorSchema;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.spark.sql.catalyst.expressions.CreateArray;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Makes a call of a query's arguments, and refuses what is wrong with them. */
public final class CallBuilder extends Bases.ForBuilder<Expression> {
  private final Declaration function;

  public CallBuilder(Declaration function) {
    this.function = function;
  }

  @Override
  protected Expression call(List<Expression> written) {
    try {
      return build(written);
    } catch (TensorException e) {
      throw Refusals.raise(e.in(function.name()));
    }
  }

  private Expression build(List<Expression> written) {
    Map<String, Expression> given = ArgumentMatching.byParameter(function, written);
    if (function.name().equals(Leniency.FUNCTION)) {
      return Leniency.around(given.values().iterator().next());
    }
    if (function.name().equals(TensorLet.REF)) {
      return TensorLet.ref(given.values().iterator().next());
    }
    if (function.name().equals(TensorLet.LET)) {
      List<Expression> arguments = List.copyOf(given.values());
      return TensorLet.of(arguments.get(0), step(arguments.get(1)), arguments.get(2));
    }
    List<Expression> arguments = new ArrayList<>();
    List<Integer> positions = new ArrayList<>();
    List<Boolean> weak = new ArrayList<>();
    boolean onHost = function.onHost();
    for (int position = 0; position < function.parameters().size(); position++) {
      Parameter<?> parameter = function.parameters().get(position);
      Expression argument = given.get(parameter.name());
      if (argument == null) {
        continue;
      }
      ArgumentTypes.check(parameter, argument.dataType());
      boolean flattened = parameter.kind() == Parameter.Kind.TENSORS && isShortList(argument);
      onHost |= parameter.kind() == Parameter.Kind.TENSORS && !flattened;
      for (Expression each : flattened ? Scala.list(argument.children()) : List.of(argument)) {
        arguments.add(Constants.early(parameter, each, function.name()));
        positions.add(position);
        weak.add(parameter.kind() == Parameter.Kind.TENSOR && PlainNumbers.isPlainArray(each));
      }
    }
    CallSite site = new CallSite(function.name(), positions, weak, ResultTypes.of(function, given));
    if (function.isAggregate()) {
      arguments.set(0, asTensor(arguments.get(0)));
      return DeclaredAggregate.of(site, arguments);
    }
    LiteralSettings.check(site, arguments);
    if (onHost) {
      HostCall call = hostCall(site, arguments);
      return FoldingPolicy.isSmall(call) ? call.at(site.asSmall()) : call;
    }
    TensorCall call = new TensorCall(site, Scala.seq(arguments));
    try {
      return check(call) ? call.at(site.asSmall()) : call;
    } catch (TensorException e) {
      // It fails the query when analysis ends, unless a try_tensor turns out to stand around it.
      return call.at(site.refusing(Objects.requireNonNull(e.in(function.name()).getMessage())));
    }
  }

  private Expression step(Expression tensor) {
    ArgumentTypes.check(function.parameters().get(1), tensor.dataType());
    return tensor.dataType().equals(TensorSchema.TYPE)
        ? tensor
        : new CallBuilder(Catalog.get("tensor")).build(List.of(tensor));
  }

  private static boolean isShortList(Expression array) {
    return array instanceof CreateArray
        && array.children().nonEmpty()
        && array.children().size() <= Concatenation.MAX_FUSED;
  }

  /** Refuses a call whose constant tensors are wrong, and tells whether it is small. */
  private static boolean check(TensorCall call) {
    Formula.Call formula = formula(call);
    if (formula == null) {
      return false;
    }
    Analysis.check(formula);
    return FoldingPolicy.isSmall(call, formula);
  }

  private static HostCall hostCall(CallSite site, List<Expression> given) {
    List<Expression> arguments = new ArrayList<>(given);
    for (int index = 0; index < given.size(); index++) {
      Parameter<?> parameter = site.parameter(index);
      Expression argument = given.get(index);
      if (parameter.kind() == Parameter.Kind.TENSOR) {
        arguments.set(index, asTensor(argument));
      }
    }
    return new HostCall(site, Scala.seq(arguments));
  }

  private static Expression asTensor(Expression argument) {
    return argument.dataType() instanceof StructType
        ? argument
        : new CallBuilder(Catalog.get("tensor")).build(List.of(argument));
  }

  /** Returns null if Spark cannot evaluate a constant yet, or fails on one it may never reach. */
  private static Formula.@Nullable Call formula(TensorCall call) {
    try {
      return new Formulas().of(call);
    } catch (TensorException e) {
      throw e;
    } catch (Exception e) {
      return null;
    }
  }
}
