package io.sparktensor.spark.expression;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.Catalog;
import io.sparktensor.kernels.functions.Declaration;
import io.sparktensor.kernels.functions.Implementation;
import io.sparktensor.kernels.functions.Parameter;
import io.sparktensor.kernels.ops.Concatenation;
import io.sparktensor.kernels.plan.Analysis;
import io.sparktensor.kernels.plan.Formula;
import io.sparktensor.spark.row.TensorSchema;
import io.sparktensor.spark.shim.Bases;
import io.sparktensor.spark.shim.Scala;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.CreateArray;
import org.apache.spark.sql.catalyst.expressions.CreateNamedStruct;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.collection.immutable.Seq;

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
      throw AnalysisErrors.raise(e.in(function.name()));
    }
  }

  private Expression build(List<Expression> written) {
    Map<String, Expression> given = ArgumentMatching.byParameter(function, written);
    if (!(function.implementation() instanceof Implementation.Builtin builtin)) {
      return function.implementation() instanceof Implementation.Aggregate
          ? bind(
              given, (site, arguments) -> new StatisticAggregate(site, aggregated(arguments), 0, 0))
          : bind(given, this::tensorCall);
    }
    List<Expression> all = List.copyOf(given.values());
    return switch (builtin) {
      case TRY -> TryTensorBuilder.around(all.get(0));
      case LET -> TensorLet.of(all.get(0), step(all.get(1)), all.get(2));
      case REF -> TensorLet.ref(all.get(0));
      case RANDOM_UNIFORM -> bind(given, CallBuilder::scalarCall);
      case STACK ->
          bind(given, (site, arguments) -> new StackAggregate(site, aggregated(arguments), 0, 0));
    };
  }

  /** Checks the arguments' types, and gives {@code node} them in the order of the parameters. */
  private Expression bind(
      Map<String, Expression> given, BiFunction<CallSite, List<Expression>, Expression> node) {
    List<Expression> arguments = new ArrayList<>();
    List<Integer> positions = new ArrayList<>();
    List<Boolean> weak = new ArrayList<>();
    List<String> names = new ArrayList<>();
    boolean hasUnknownLength = false;
    for (int position = 0; position < function.parameters().size(); position++) {
      Parameter<?> parameter = function.parameters().get(position);
      Expression argument = given.get(parameter.name());
      if (argument == null) {
        continue;
      }
      ArgumentTypes.check(parameter, argument.dataType());
      hasUnknownLength |= parameter.kind() == Parameter.Kind.TENSORS && !isShortList(argument);
      for (Expression each : parts(parameter, argument, names)) {
        arguments.add(Constants.early(parameter, each, function));
        positions.add(position);
        weak.add(parameter.kind() == Parameter.Kind.TENSOR && PlainNumbers.isPlainArray(each));
      }
    }
    CallSite site =
        new CallSite(function.name(), positions, weak, names, ResultTypes.of(function, given));
    return hasUnknownLength ? scalarCall(site, arguments) : node.apply(site, arguments);
  }

  /**
   * Returns the call's own arguments for one that was written, so that the calls in it can fuse.
   */
  private static List<Expression> parts(
      Parameter<?> parameter, Expression argument, List<String> names) {
    return switch (parameter.kind()) {
      case TENSORS -> isShortList(argument) ? Scala.list(argument.children()) : List.of(argument);
      case NAMED_TENSORS -> fields(argument, names);
      case MODEL -> List.of(ModelPath.of(argument));
      default -> List.of(argument);
    };
  }

  private static List<Expression> fields(Expression argument, List<String> names) {
    if (!(argument.dataType() instanceof StructType struct) || TensorSchema.isReadable(struct)) {
      return List.of(argument);
    }
    List<Expression> fields = new ArrayList<>();
    for (String name : struct.fieldNames()) {
      Expression field =
          argument instanceof CreateNamedStruct
              ? argument.children().apply(2 * fields.size() + 1)
              : new GetStructField(argument, fields.size(), Option.apply(name));
      fields.add(field instanceof Alias alias ? alias.child() : field);
      names.add(name);
    }
    return fields;
  }

  private static Seq<Expression> aggregated(List<Expression> arguments) {
    arguments.set(0, asTensor(arguments.get(0)));
    return Scala.seq(arguments);
  }

  private static Expression scalarCall(CallSite site, List<Expression> arguments) {
    LiteralSettings.check(site, arguments);
    return new ScalarCall(site.asSmall(), Scala.seq(arguments));
  }

  private Expression tensorCall(CallSite site, List<Expression> arguments) {
    LiteralSettings.check(site, arguments);
    TensorCall call = new TensorCall(site, Scala.seq(arguments));
    try {
      return check(call) ? call.at(site.asSmall()) : call;
    } catch (TensorException e) {
      // It fails the query when analysis ends, unless a try_tensor turns out to stand around it.
      return call.at(
          site.asSmall().refusing(Objects.requireNonNull(e.in(function.name()).getMessage())));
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
    return Constants.isSmall(call, formula);
  }

  private static Expression asTensor(Expression argument) {
    return argument.dataType() instanceof StructType
        ? argument
        : new CallBuilder(Catalog.get("tensor")).build(List.of(argument));
  }

  /** Returns null if Spark cannot evaluate a constant yet, or fails on one it may never reach. */
  private static Formula.@Nullable Call formula(TensorCall call) {
    try {
      return new FormulaBuilder().of(call);
    } catch (TensorException e) {
      throw e;
    } catch (Exception e) {
      return null;
    }
  }
}
