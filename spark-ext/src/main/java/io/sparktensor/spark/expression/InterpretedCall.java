package io.sparktensor.spark.expression;

import io.sparktensor.spark.shim.Scala;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.codegen.Block;
import org.apache.spark.sql.catalyst.expressions.codegen.CodeBlock;
import org.apache.spark.sql.catalyst.expressions.codegen.CodeGenerator;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenContext;
import org.apache.spark.sql.catalyst.expressions.codegen.ExprCode;
import org.apache.spark.sql.catalyst.expressions.codegen.Inline;
import org.apache.spark.sql.types.DataType;

/**
 * Writes the code for an expression that has only {@code eval}: it computes the operands, and hands
 * them over. Spark's own fallback would take the whole operator out of generated code, where it
 * computes a repeated expression ahead of the {@code AND} or {@code OR} that guards it.
 */
public final class InterpretedCall {
  private final List<Expression> operands = new ArrayList<>();

  private InterpretedCall() {}

  /** The expression must evaluate all its operands for every row. */
  public static ExprCode generate(Expression call, CodegenContext context, ExprCode result) {
    InterpretedCall parts = new InterpretedCall();
    String interpreted =
        context.addReferenceObj("call", parts.detach(call), Expression.class.getName());
    String values = context.freshName("operands");
    String value = context.freshName("result");
    StringBuilder code = new StringBuilder();
    code.append("Object[] %s = new Object[%s];\n".formatted(values, parts.operands.size()));
    for (int index = 0; index < parts.operands.size(); index++) {
      ExprCode operand = parts.operands.get(index).genCode(context);
      code.append(operand.code())
          .append(
              "\nif (!%s) { %s[%s] = %s; }\n"
                  .formatted(operand.isNull(), values, index, operand.value()));
    }
    String row = "new %s(%s)".formatted(GenericInternalRow.class.getName(), values);
    code.append("Object %s = %s.eval(%s);\n".formatted(value, interpreted, row))
        .append(declare(result, call.dataType()))
        .append(
            "if (%s != null) { %s = false; %s = (%s) %s; }\n"
                .formatted(
                    value,
                    result.isNull(),
                    result.value(),
                    CodeGenerator.boxedType(call.dataType()),
                    value));
    return withCode(result, code.toString());
  }

  /** Returns code that declares a result, as NULL. */
  static String declare(ExprCode result, DataType type) {
    return "boolean %s = true;\n%s %s = %s;\n"
        .formatted(
            result.isNull(),
            CodeGenerator.javaType(type),
            result.value(),
            CodeGenerator.defaultValue(type, false));
  }

  static ExprCode withCode(ExprCode result, String code) {
    Block block = new CodeBlock(Scala.seq(List.of("", "")), Scala.seq(List.of(new Inline(code))));
    return new ExprCode(block, result.isNull(), result.value());
  }

  /** Returns the call as one that reads its operands from a row. Constants and fused calls stay. */
  private Expression detach(Expression call) {
    return call.mapChildren(
        argument -> {
          if (call instanceof TensorCall fused && fused.absorbs(argument)) {
            return detach(argument);
          }
          return Constants.isSameForEveryRow(argument) ? argument : operand(argument);
        });
  }

  private Expression operand(Expression argument) {
    int index = 0;
    while (index < operands.size() && !operands.get(index).semanticEquals(argument)) {
      index++;
    }
    if (index == operands.size()) {
      operands.add(argument);
    }
    return new BoundReference(index, argument.dataType(), true);
  }
}
