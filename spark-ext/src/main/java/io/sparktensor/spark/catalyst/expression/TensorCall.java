package io.sparktensor.spark.catalyst.expression;

import io.sparktensor.kernels.functions.Declaration;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Seq;

/**
 * A call of any tensor function. The planner moves most calls into an operator; the others are
 * evaluated here, a row at a time.
 */
public final class TensorCall extends DeclaredCall {
  private static final long serialVersionUID = 1L;

  private transient @Nullable RowEvaluator evaluator;

  /** Catalyst copies a node through its public constructor. */
  public TensorCall(CallSite site, Seq<Expression> arguments) {
    super(site, arguments);
  }

  /** Tells whether this argument of a call becomes part of the call's formula. */
  public static boolean fuses(Expression argument) {
    return argument instanceof TensorCall call
        && call.declaration().result() == Declaration.Result.TENSOR;
  }

  @Override
  public synchronized @Nullable Object eval(InternalRow input) {
    if (evaluator == null) {
      evaluator = new RowEvaluator(this);
    }
    return evaluator.evaluate(input);
  }

  @Override
  public Expression withNewChildrenInternal(IndexedSeq<Expression> children) {
    return new TensorCall(site(), children);
  }
}
