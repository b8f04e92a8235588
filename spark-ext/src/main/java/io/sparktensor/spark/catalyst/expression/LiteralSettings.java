package io.sparktensor.spark.catalyst.expression;

import io.sparktensor.kernels.functions.Parameter;
import io.sparktensor.kernels.plan.Analysis;
import io.sparktensor.spark.catalyst.feed.Operand;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.jspecify.annotations.Nullable;

/**
 * Refuses a constant setting or number that is wrong on its own, such as a misspelt mode. No row is
 * at fault, so {@code try_tensor} must not hide it.
 */
final class LiteralSettings {
  private LiteralSettings() {}

  static void check(CallSite site, List<Expression> arguments) {
    for (int index = 0; index < arguments.size(); index++) {
      Parameter<?> parameter = site.parameter(index);
      Expression argument = arguments.get(index);
      boolean weak = site.weak().get(index);
      Operand.Form form = Operand.Form.of(parameter.kind(), argument.dataType());
      boolean isTensor = form == Operand.Form.TENSOR;
      if (index == 0 && Formulas.decimalsAs(site, arguments) != null) {
        continue; // it is read as that dtype, not as a number on its own
      }
      Literal value = isTensor && !weak ? null : evaluated(argument);
      if (value != null && parameter.kind() != Parameter.Kind.TENSORS) {
        // A ragged array is faulty data, which is not for this check to refuse.
        Operand operand =
            new Operand(value, form, site.function(), parameter.name(), null, isTensor);
        Analysis.checkAlone(site.function(), parameter, operand.asConstant(weak));
      }
    }
  }

  /** Returns null for a column, and for a constant that fails or cannot be evaluated yet. */
  private static @Nullable Literal evaluated(Expression argument) {
    try {
      return argument.foldable() ? new Literal(argument.eval(null), argument.dataType()) : null;
    } catch (Exception e) {
      return null;
    }
  }
}
