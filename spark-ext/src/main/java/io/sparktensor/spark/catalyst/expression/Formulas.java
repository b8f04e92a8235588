package io.sparktensor.spark.catalyst.expression;

import io.sparktensor.kernels.functions.Parameter;
import io.sparktensor.kernels.plan.Formula;
import io.sparktensor.spark.catalyst.feed.Operand;
import io.sparktensor.spark.catalyst.interop.Scala;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.types.NullType;

/** Turns calls into formulas over one list of inputs, in which equal operands appear once. */
public final class Formulas {
  private record Key(Expression canonical, Operand.Form form) {}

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
      formulas[site.parameters().get(index)] = argument(site, index, arguments.get(index));
    }
    return new Formula.Call(site.function(), List.of(formulas));
  }

  private Formula argument(CallSite site, int index, Expression argument) {
    if (TensorCall.fuses(argument)) {
      return of((TensorCall) argument);
    }
    if (argument.dataType() instanceof NullType) {
      return new Formula.Null();
    }
    Parameter<?> parameter = site.parameter(index);
    Operand.Form form = Operand.Form.of(parameter.kind(), argument.dataType());
    Operand operand = new Operand(argument, form, site.function(), parameter.name());
    if (argument.foldable()) {
      return operand.asConstant(site.weak().get(index));
    }
    if (!argument.deterministic()) {
      return input(operand);
    }
    return known.computeIfAbsent(new Key(argument.canonicalized(), form), key -> input(operand));
  }

  private Formula input(Operand operand) {
    inputs.add(operand);
    return operand.asInput(inputs.size() - 1);
  }
}
