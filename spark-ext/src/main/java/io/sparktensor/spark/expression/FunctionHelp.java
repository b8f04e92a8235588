package io.sparktensor.spark.expression;

import io.sparktensor.kernels.functions.Declaration;
import org.apache.spark.sql.catalyst.expressions.ExpressionInfo;

/** What {@code DESCRIBE FUNCTION} shows. */
public final class FunctionHelp {
  private FunctionHelp() {}

  public static ExpressionInfo of(Declaration function) {
    String example =
        "\n    Examples:\n      > SELECT "
            + function.example()
            + ";\n       "
            + function.exampleResult()
            + "\n  ";
    String usage = function.signature() + " - " + function.doc();
    return new ExpressionInfo(
        TensorCall.class.getName(), null, function.name(), usage, "", example, "", "", "", "", "");
  }
}
