package io.sparktensor.spark.expression;

import io.sparktensor.spark.shim.Bases;
import io.sparktensor.spark.shim.CaseNode;
import io.sparktensor.spark.shim.Scala;
import java.io.Serializable;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenContext;
import org.apache.spark.sql.catalyst.expressions.codegen.ExprCode;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Seq;

/**
 * An expression that needs only {@code eval}. By default it may give NULL, and its children are
 * those of its fields that are expressions.
 */
public abstract class InterpretedExpression extends Bases.ForExpression
    implements CaseNode, Serializable {
  private static final long serialVersionUID = 1L;

  @Override
  public boolean nullable() {
    return true;
  }

  @Override
  public Seq<Expression> children() {
    return Scala.seq(
        fields().stream()
            .filter(Expression.class::isInstance)
            .map(Expression.class::cast)
            .toList());
  }

  @Override
  public ExprCode doGenCode(CodegenContext context, ExprCode code) {
    return InterpretedCall.generate(this, context, code);
  }

  @Override
  @SuppressWarnings("EqualsHashCode") // see CaseNode
  public boolean equals(@Nullable Object other) {
    return hasFieldsOf(other);
  }
}
