package io.sparktensor.spark.catalyst.expression;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.Parameter;
import io.sparktensor.kernels.plan.Formula;
import io.sparktensor.spark.catalyst.feed.Operand;
import io.sparktensor.spark.catalyst.feed.SqlNumbers;
import io.sparktensor.spark.catalyst.interop.Scala;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.NullType;
import org.jspecify.annotations.Nullable;

/** Turns calls into formulas over one list of inputs, in which equal operands appear once. */
public final class Formulas {
  private record Key(Expression canonical, Operand.Form form, @Nullable DType decimalsAs) {}

  private final List<Operand> inputs = new ArrayList<>();
  private final Map<Key, Formula> known = new HashMap<>();

  /** Returns the operands that the formulas made so far read, in the order of their ordinals. */
  public List<Operand> inputs() {
    return inputs;
  }

  /** Fuses a call with the calls nested in it, and evaluates its constant arguments. */
  public Formula.Call of(TensorCall call) {
    CallSite site = call.site();
    Formula[] formulas = new Formula[call.declaration().parameters().size()];
    Arrays.fill(formulas, new Formula.Absent());
    List<Expression> arguments = Scala.list(call.children());
    for (int index = 0; index < arguments.size(); index++) {
      formulas[site.parameters().get(index)] = argument(site, index, arguments);
    }
    return new Formula.Call(site.function(), List.of(formulas));
  }

  private Formula argument(CallSite site, int index, List<Expression> arguments) {
    Expression argument = arguments.get(index);
    if (TensorCall.fuses(argument)) {
      return of((TensorCall) argument);
    }
    if (argument instanceof Constant constant) {
      return constant.literal();
    }
    if (argument.dataType() instanceof NullType) {
      return new Formula.Null();
    }
    Parameter<?> parameter = site.parameter(index);
    DType decimalsAs = index == 0 ? decimalsAs(site, arguments) : null;
    Operand.Form form =
        decimalsAs != null
            ? Operand.Form.TENSOR
            : Operand.Form.of(parameter.kind(), argument.dataType());
    Operand operand = new Operand(argument, form, site.function(), parameter.name(), decimalsAs);
    if (argument.foldable()) {
      return operand.asConstant(decimalsAs == null && site.weak().get(index));
    }
    if (!argument.deterministic()) {
      return input(operand);
    }
    return known.computeIfAbsent(
        new Key(argument.canonicalized(), form, decimalsAs), key -> input(operand));
  }

  /** Returns the literal integer dtype of {@code tensor(decimals, dtype)}, or else null. */
  private static @Nullable DType decimalsAs(CallSite site, List<Expression> arguments) {
    if (!site.function().equals("tensor")
        || arguments.size() < 2
        || !(SqlNumbers.element(arguments.get(0).dataType()) instanceof DecimalType)
        || !arguments.get(1).foldable()) {
      return null;
    }
    Object name = arguments.get(1).eval(null);
    if (name == null) {
      return null;
    }
    try {
      DType dtype = DType.of(name.toString());
      return dtype.isSignedInteger() || dtype.isUnsignedInteger() ? dtype : null;
    } catch (TensorException e) {
      throw e.in(site.function());
    }
  }

  private Formula input(Operand operand) {
    inputs.add(operand);
    return operand.asInput(inputs.size() - 1);
  }
}
