package io.sparktensor.kernels.plan;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.Parameter;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ops.Operand;
import java.util.List;
import java.util.Objects;

/** Finds what is wrong with a call before any row is read. */
public final class Analysis {
  private Analysis() {}

  /** Checks each literal argument on its own, and the whole call if it holds only literals. */
  public static void check(Formula.Call call) {
    FormulaSet.requireDepth(call);
    List<Parameter<?>> parameters = call.declaration().parameters();
    for (int i = 0; i < parameters.size(); i++) {
      checkAlone(call.function(), parameters.get(i), call.arguments().get(i));
    }
    if (call.isConstant()) {
      trace(call);
    }
  }

  /** Refuses a literal setting, or plain numbers, that the parameter would take in no call. */
  public static void checkAlone(String function, Parameter<?> parameter, Formula argument) {
    List<Formula.Constant> array =
        argument instanceof Formula.TensorLiteral literal && literal.weak()
            ? List.of(literal)
            : List.of();
    if (argument instanceof Formula.ValueLiteral
        || argument instanceof Formula.NumberLiteral
        || !array.isEmpty()) {
      try {
        parameter.read(
            Objects.requireNonNull(new Tracer(null, 0, array, false).argument(argument, function)));
      } catch (TensorException e) {
        throw e.in(function);
      }
    }
  }

  /** Returns the shape of what a call without inputs gives. A NULL counts as a scalar. */
  public static Shape resultShape(Formula.Call constant) {
    return constant.isConstant() ? trace(constant).shape() : Shape.SCALAR;
  }

  static Node trace(Formula constant) {
    return traceParts(constant).get(constant instanceof Formula.Part part ? part.index() : 0);
  }

  static List<Node> traceParts(Formula constant) {
    Formula whole = constant instanceof Formula.Part part ? part.call() : constant;
    FormulaSet formulas = new FormulaSet(List.of(whole));
    return new Tracer(null, 0, formulas.all(Formula.Constant.class), false)
        .parts(formulas.outputs().get(0)).stream().map(Operand::tensor).toList();
  }
}
