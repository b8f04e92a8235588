package io.sparktensor.spark.expression;

import io.sparktensor.kernels.functions.Parameter;
import io.sparktensor.kernels.plan.Analysis;
import io.sparktensor.spark.row.input.SqlArgument;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;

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
      SqlArgument.Form form = SqlArgument.Form.of(parameter.kind(), argument.dataType());
      boolean isTensor = form == SqlArgument.Form.TENSOR;
      if (index == 0 && FormulaBuilder.decimalsAs(site, arguments) != null) {
        continue; // it is read as that dtype, not as a number on its own
      }
      Literal value = isTensor && !weak ? null : Constants.literal(argument);
      if (value != null && parameter.kind() != Parameter.Kind.TENSORS) {
        // A ragged array is faulty data, which is not for this check to refuse.
        SqlArgument operand =
            new SqlArgument(value, form, site.function(), parameter.name(), null, isTensor);
        Analysis.checkAlone(site.function(), parameter, operand.asConstant(weak));
      }
    }
  }
}
