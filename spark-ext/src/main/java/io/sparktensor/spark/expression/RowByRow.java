package io.sparktensor.spark.expression;

import io.sparktensor.spark.shim.Bases;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenContext;
import org.apache.spark.sql.catalyst.expressions.codegen.ExprCode;
import org.apache.spark.sql.types.DataType;
import scala.collection.immutable.Seq;

/**
 * Marks a call that the planner left where it was, so that {@code explain} can say why. As a
 * conditional expression, it keeps Spark from computing a part of the call ahead.
 */
public final class RowByRow extends InterpretedExpression implements Bases.ForGuard {
  private static final long serialVersionUID = 1L;

  private final Expression call;
  private final String reason;
  private final int occurrence;

  /**
   * Calls that differ in {@code occurrence} are not equal. Spark would otherwise compute a repeated
   * call once, up front, even where {@code AND} or {@code OR} guards it.
   */
  public RowByRow(Expression call, String reason, int occurrence) {
    this.call = call;
    this.reason = reason;
    this.occurrence = occurrence;
  }

  /** An unguarded call means the same without its mark. */
  @Override
  public Expression canonicalized() {
    return occurrence == 0 ? call.canonicalized() : super.canonicalized();
  }

  @Override
  public DataType dataType() {
    return call.dataType();
  }

  @Override
  public boolean nullable() {
    return call.nullable();
  }

  @Override
  public Object eval(InternalRow input) {
    return call.eval(input);
  }

  @Override
  public ExprCode doGenCode(CodegenContext context, ExprCode code) {
    return call.genCode(context);
  }

  @Override
  public String sql() {
    return call.sql();
  }

  @Override
  public String toString() {
    return call + " [row by row: " + reason + "]";
  }

  @Override
  protected Expression withChildren(Seq<Expression> children) {
    return new RowByRow(children.head(), reason, occurrence);
  }

  @Override
  public List<Object> fields() {
    return List.of(call, reason, occurrence);
  }
}
