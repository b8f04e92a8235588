package io.sparktensor.spark.expression;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.row.TaskError;
import io.sparktensor.spark.shim.Bases;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenContext;
import org.apache.spark.sql.catalyst.expressions.codegen.ExprCode;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Seq;

/**
 * Evaluates an expression row by row, and gives NULL if a tensor function in it fails. As a
 * conditional expression, it keeps Spark from evaluating any part ahead, where nothing would catch.
 */
public final class TryTensor extends InterpretedExpression implements Bases.ForGuard {
  private static final long serialVersionUID = 1L;

  private final Expression attempt;
  private final DeviceCheck device = new DeviceCheck();

  public TryTensor(Expression attempt) {
    this.attempt = attempt;
  }

  @Override
  public @Nullable Object eval(InternalRow input) {
    device.run(); // a missing device is not a row's fault
    try {
      return attempt.eval(input);
    } catch (TensorException | TaskError.InCall e) {
      return null;
    }
  }

  @Override
  public ExprCode doGenCode(CodegenContext context, ExprCode code) {
    ExprCode inner = attempt.genCode(context);
    // The code names no class of ours, which a jar that was added late would hide from it.
    String check = context.addReferenceObj("device", device, Runnable.class.getName());
    String refusal =
        context.addReferenceObj("refusal", TensorException.class, Class.class.getName());
    String inTask =
        context.addReferenceObj("inTask", TaskError.InCall.class, Class.class.getName());
    return InterpretedCall.withCode(
        code,
        InterpretedCall.declare(code, dataType())
            + "%s.run();\ntry {\n%s\n".formatted(check, inner.code())
            + "%s = %s;\n%s = %s;\n"
                .formatted(code.isNull(), inner.isNull(), code.value(), inner.value())
            + "} catch (RuntimeException e) { if (!%s.isInstance(e) && !%s.isInstance(e)) { throw e; } }\n"
                .formatted(refusal, inTask));
  }

  @Override
  public DataType dataType() {
    return attempt.dataType();
  }

  @Override
  public boolean foldable() {
    return attempt.foldable();
  }

  @Override
  public String prettyName() {
    return TryTensorBuilder.FUNCTION;
  }

  @Override
  protected Expression withChildren(Seq<Expression> children) {
    return new TryTensor(children.head());
  }

  @Override
  public List<Object> fields() {
    return List.of(attempt);
  }
}
