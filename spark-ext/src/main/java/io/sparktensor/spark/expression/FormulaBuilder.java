package io.sparktensor.spark.expression;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.Declaration;
import io.sparktensor.kernels.functions.Parameter;
import io.sparktensor.kernels.plan.Formula;
import io.sparktensor.spark.row.input.SqlArgument;
import io.sparktensor.spark.row.input.SqlNumbers;
import io.sparktensor.spark.shim.Scala;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.NullType;
import org.jspecify.annotations.Nullable;

/** Turns calls into formulas over one list of inputs, in which equal operands appear once. */
public final class FormulaBuilder {
  private record InputKey(
      Expression canonical, SqlArgument.Form form, @Nullable DType decimalsAs, boolean lenient) {}

  /** A call of a random function, with the arguments that decide its draw: the key and the seed. */
  public record Draw(String function, List<Formula> sources) {}

  private final List<SqlArgument> inputs = new ArrayList<>();
  private final List<Draw> draws = new ArrayList<>();
  private final Map<InputKey, Formula> known = new HashMap<>();

  /** Equal calls become one object, which keeps comparing them quick. */
  private final Map<Formula.Call, Formula.Call> calls = new HashMap<>();

  /** What each name of a {@link TensorLet} stands for, at the call being read. */
  private final Map<Expression, Formula> steps = new HashMap<>();

  /** Returns the operands that the formulas made so far read, in the order of their ordinals. */
  public List<SqlArgument> inputs() {
    return inputs;
  }

  /** Returns the random calls in the formulas made so far, but for those that are constants. */
  public List<Draw> draws() {
    return draws;
  }

  /** Returns a formula for each tensor that a call's result is made of. */
  public List<Formula> outputs(TensorCall call) {
    List<Formula> outputs = new ArrayList<>(List.of(tensor(call)));
    for (int index = 1; index < call.site().result().parts(); index++) {
      outputs.add(part((Formula.Call) outputs.get(0), index));
    }
    if (call.isLenient()) {
      outputs.replaceAll(Formula.Try::new);
    }
    return outputs;
  }

  private static Formula part(Formula.Call call, int index) {
    return index > 0 ? new Formula.Part(call, index) : call;
  }

  /** Fuses a call with the calls nested in it, and evaluates its constant arguments. */
  public Formula.Call of(TensorCall call) {
    CallSite site = call.site();
    Formula[] formulas = new Formula[call.declaration().parameters().size()];
    Arrays.fill(formulas, new Formula.Absent());
    List<Expression> arguments = Scala.list(call.children());
    List<Formula> sequence = new ArrayList<>();
    List<Formula> sources = new ArrayList<>();
    for (int index = 0; index < arguments.size(); index++) {
      Formula argument = argument(call, index, arguments);
      Parameter.Kind kind = site.parameter(index).kind();
      if (kind == Parameter.Kind.KEY || kind == Parameter.Kind.SEED) {
        sources.add(argument);
      }
      if (kind.isSequence()) {
        sequence.add(argument);
        argument = new Formula.Sequence(sequence, site.names());
      }
      formulas[site.parameters().get(index)] = argument;
    }
    if (!sources.isEmpty() && !Constants.isSameForEveryRow(call)) {
      draws.add(new Draw(site.function(), sources));
    }
    return calls.computeIfAbsent(
        new Formula.Call(site.function(), List.of(formulas)), same -> same);
  }

  /** Returns the formula of the tensor that a call gives, or of the first of its parts. */
  private Formula tensor(TensorCall call) {
    if (TensorLet.isRef(call)) {
      // Analysis checks the calls inside a tensor_let before it builds that.
      return steps.getOrDefault(call.children().head(), new Formula.Null());
    }
    if (!(call instanceof TensorLet)) {
      return part(of(call), call.site().part());
    }
    List<Expression> arguments = Scala.list(call.children());
    Formula hidden = steps.put(arguments.get(0), argument(call, 1, arguments));
    Formula result = argument(call, 2, arguments);
    steps.compute(arguments.get(0), (name, own) -> hidden);
    return result;
  }

  private Formula argument(TensorCall call, int index, List<Expression> arguments) {
    CallSite site = call.site();
    Expression argument = arguments.get(index);
    // A decoded literal is evaluated here, so that analysis knows its shape.
    if (call.absorbs(argument) && !(TensorCall.isCodec(argument) && argument.foldable())) {
      return tensor((TensorCall) argument);
    }
    if (argument instanceof BroadcastConstant constant) {
      return constant.literal();
    }
    if (argument instanceof ModelPath model) {
      return model.formula();
    }
    if (argument.dataType() instanceof NullType) {
      return new Formula.Null();
    }
    Parameter<?> parameter = site.parameter(index);
    DType decimalsAs = index == 0 ? decimalsAs(site, arguments) : null;
    SqlArgument.Form form =
        decimalsAs != null
            ? SqlArgument.Form.TENSOR
            : SqlArgument.Form.of(parameter.kind(), argument.dataType());
    SqlArgument operand =
        new SqlArgument(
            argument, form, site.function(), parameter.name(), decimalsAs, site.lenient());
    if (argument.foldable()) {
      return operand.asConstant(decimalsAs == null && site.weak().get(index));
    }
    return input(operand);
  }

  /** Returns the formula of the tensor that an aggregate takes. */
  public Formula argumentOf(StatisticAggregate aggregate) {
    Expression tensor = aggregate.children().head();
    return TensorCall.givesTensor(tensor)
        ? outputs((TensorCall) tensor).get(0)
        : input(
            new SqlArgument(
                tensor, SqlArgument.Form.TENSOR, aggregate.prettyName(), "t", null, false));
  }

  /** Returns the literal integer dtype of {@code tensor(decimals, dtype)}, or else null. */
  static @Nullable DType decimalsAs(CallSite site, List<Expression> arguments) {
    boolean hasDecimals =
        site.declaration().has(Declaration.Trait.READS_DECIMALS)
            && arguments.size() > 1
            && SqlNumbers.element(arguments.get(0).dataType()) instanceof DecimalType;
    Literal name = hasDecimals ? Constants.literal(arguments.get(1)) : null;
    if (name == null || name.value() == null) {
      return null;
    }
    try {
      DType dtype = DType.of(name.value().toString());
      return dtype.isSignedInteger() || dtype.isUnsignedInteger() ? dtype : null;
    } catch (TensorException e) {
      if (site.lenient()) {
        return null; // the operation refuses the dtype in its turn
      }
      throw e.in(site.function());
    }
  }

  private Formula input(SqlArgument operand) {
    Function<Object, Formula> add =
        any -> {
          inputs.add(operand);
          return operand.asInput(inputs.size() - 1);
        };
    Expression value = operand.expression();
    InputKey key =
        new InputKey(
            value.canonicalized(), operand.form(), operand.decimalsAs(), operand.lenient());
    return value.deterministic() ? known.computeIfAbsent(key, add) : add.apply(key);
  }
}
