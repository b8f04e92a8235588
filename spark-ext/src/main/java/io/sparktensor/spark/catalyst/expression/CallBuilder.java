package io.sparktensor.spark.catalyst.expression;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.Catalog;
import io.sparktensor.kernels.functions.Declaration;
import io.sparktensor.kernels.functions.Parameter;
import io.sparktensor.kernels.ops.Concatenation;
import io.sparktensor.kernels.plan.Analysis;
import io.sparktensor.kernels.plan.ExprResolver;
import io.sparktensor.kernels.plan.Formula;
import io.sparktensor.spark.catalyst.interop.Scala;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.spark.sql.catalyst.expressions.CreateArray;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.ExpressionInfo;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.FunctionSignature;
import org.apache.spark.sql.catalyst.plans.logical.InputParameter;
import org.apache.spark.sql.catalyst.plans.logical.NamedParametersSupport;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import scala.Function1;
import scala.Option;
import scala.collection.immutable.Seq;

/** Makes a call of a query's arguments, and refuses what is wrong with them. */
public final class CallBuilder implements Function1<Seq<Expression>, Expression> {
  /** A constant result is folded if it has at most this many more elements than its literals. */
  private static final long MAX_FOLDED_GROWTH = 4096;

  private final Declaration function;

  public CallBuilder(Declaration function) {
    this.function = function;
  }

  /** Returns what {@code DESCRIBE FUNCTION} shows. */
  public ExpressionInfo help() {
    String example =
        "\n    Examples:\n      > SELECT "
            + function.example()
            + ";\n       "
            + function.exampleResult()
            + "\n  ";
    String usage = function.signature() + " - " + function.doc();
    return new ExpressionInfo(
        (function.onHost() ? HostCall.class : TensorCall.class).getName(),
        null,
        function.name(),
        usage,
        "",
        example,
        "",
        "",
        "",
        "",
        "");
  }

  @Override
  public Expression apply(Seq<Expression> written) {
    try {
      return build(written);
    } catch (TensorException e) {
      throw Refusals.raise(e.in(function.name()));
    }
  }

  private Expression build(Seq<Expression> written) {
    Map<String, Expression> given = byParameter(written);
    if (function.name().equals(Leniency.FUNCTION)) {
      return Leniency.of(given.values().iterator().next());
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
    DeclaredCall call =
        onHost ? hostCall(site, arguments) : new TensorCall(site, Scala.seq(arguments));
    try {
      return check(call) ? call.at(site.asSmall()) : call;
    } catch (TensorException e) {
      // It fails the query when analysis ends, unless a try_tensor turns out to stand around it.
      return call.at(site.refusing(Objects.requireNonNull(e.in(function.name()).getMessage())));
    }
  }

  private static boolean isShortList(Expression array) {
    return array instanceof CreateArray
        && array.children().nonEmpty()
        && array.children().size() <= Concatenation.MAX_FUSED;
  }

  /**
   * Refuses a call whose literals are wrong, and tells whether it is {@linkplain CallSite#small
   * small}.
   */
  private boolean check(DeclaredCall call) {
    if (!(call instanceof TensorCall fused)) {
      checkSettings(call);
      // Only an image can be far larger than the literal it comes from.
      return !function.name().equals("tensor_decode_image");
    }
    Formula.Call formula = formula(fused);
    if (formula == null) {
      return false;
    }
    Analysis.check(formula);
    // Overlapping tiles can be far larger than the tensor that they are cut from.
    return function.result() != Declaration.Result.TILES
        && call.children().forall(Expression::foldable)
        && isSmall(formula);
  }

  private static void checkSettings(DeclaredCall call) {
    for (int index = 0; index < call.children().size(); index++) {
      Parameter<?> parameter = call.site().parameter(index);
      Object setting = parameter.kind().isSetting() ? constant(call.children().apply(index)) : null;
      if (setting != null) {
        parameter.read(ExprResolver.setting(setting));
      }
    }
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
        : new CallBuilder(Catalog.get("tensor")).build(Scala.seq(List.of(argument)));
  }

  /** Returns null for a column, and for a constant that Spark cannot evaluate yet. */
  private static @Nullable Object constant(Expression argument) {
    try {
      return argument.foldable() ? argument.eval(null) : null;
    } catch (Exception e) {
      return null;
    }
  }

  /** Returns the arguments that were given, by position or by name, in the declaration's order. */
  private Map<String, Expression> byParameter(Seq<Expression> written) {
    Expression absent = new Literal(null, DataTypes.NullType);
    List<InputParameter> signature = new ArrayList<>();
    for (Parameter<?> parameter : function.parameters()) {
      Option<Expression> fallback = Option.apply(parameter.isOptional() ? absent : null);
      signature.add(new InputParameter(parameter.name(), fallback));
    }
    Seq<Expression> arranged =
        NamedParametersSupport.defaultRearrange(
            new FunctionSignature(Scala.seq(signature)),
            written,
            function.name(),
            SQLConf.get().resolver());
    Map<String, Expression> given = new LinkedHashMap<>();
    for (int position = 0; position < signature.size(); position++) {
      @SuppressWarnings("ReferenceEquality") // a NULL that the user wrote is equal to the marker
      boolean isGiven = arranged.apply(position) != absent;
      if (isGiven && !holdsPlace(function.parameters().get(position), arranged.apply(position))) {
        given.put(signature.get(position).name(), arranged.apply(position));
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

  private static boolean isSmall(Formula.Call constant) {
    double elements = 1;
    for (int length : Analysis.resultShape(constant).toInts()) {
      elements *= Math.max(length, 1); // empty arrays take room too
    }
    return elements <= MAX_FOLDED_GROWTH + literals(constant);
  }

  private static long literals(Formula formula) {
    if (formula instanceof Formula.Sequence sequence) {
      return sequence.tensors().stream().mapToLong(CallBuilder::literals).sum();
    }
    if (formula instanceof Formula.Call call) {
      return call.arguments().stream().mapToLong(CallBuilder::literals).sum();
    }
    return formula instanceof Formula.TensorLiteral literal ? literal.type().shape().size() : 0;
  }
}
