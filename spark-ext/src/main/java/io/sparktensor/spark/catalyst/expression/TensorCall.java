package io.sparktensor.spark.catalyst.expression;

import io.sparktensor.kernels.functions.Catalog;
import io.sparktensor.kernels.functions.Declaration;
import java.io.Serializable;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenContext;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenFallback;
import org.apache.spark.sql.catalyst.expressions.codegen.ExprCode;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Seq;

/**
 * A call of any tensor function. The planner moves most calls into an operator; the others are
 * evaluated here, a row at a time.
 */
public final class TensorCall extends Expression implements CodegenFallback, Serializable {
  private static final long serialVersionUID = 1L;

  private final CallSite site;
  private final Seq<Expression> arguments;
  private transient @Nullable RowEvaluator evaluator;

  /** Catalyst copies a node through its public constructor. */
  public TensorCall(CallSite site, Seq<Expression> arguments) {
    this.site = site;
    this.arguments = arguments;
  }

  /** Tells whether this argument of a call becomes part of the call's formula. */
  public static boolean fuses(Expression argument) {
    return argument instanceof TensorCall call
        && call.declaration().result() == Declaration.Result.TENSOR;
  }

  public Declaration declaration() {
    return Catalog.get(site.function());
  }

  CallSite site() {
    return site;
  }

  @Override
  public DataType dataType() {
    return site.type();
  }

  // Not declared null-intolerant, though it is: Spark would infer IS NOT NULL filters on the
  // arguments, and a filter between the scan and the operator costs copies of every tensor.
  @Override
  public boolean nullable() {
    return true;
  }

  /** {@code VALUES} takes only foldable expressions, but a large result would swell the plan. */
  @Override
  public boolean foldable() {
    return site.small() && arguments.forall(Expression::foldable);
  }

  @Override
  public synchronized @Nullable Object eval(InternalRow input) {
    if (evaluator == null) {
      evaluator = new RowEvaluator(this);
    }
    return evaluator.evaluate(input);
  }

  @Override
  public ExprCode doGenCode(CodegenContext context, ExprCode code) {
    return CodegenFallback.super.doGenCode(context, code);
  }

  @Override
  public String prettyName() {
    return site.function();
  }

  @Override
  public String sql() {
    return CallText.of(site, this, Expression::sql);
  }

  @Override
  public String toString() {
    return CallText.of(site, this, Expression::toString);
  }

  @Override
  public Seq<Expression> children() {
    return arguments;
  }

  @Override
  public Expression withNewChildrenInternal(IndexedSeq<Expression> children) {
    return new TensorCall(site, children);
  }

  @Override
  public int productArity() {
    return 2;
  }

  @Override
  public Object productElement(int index) {
    return index == 0 ? site : arguments;
  }

  @Override
  public boolean canEqual(Object other) {
    return other instanceof TensorCall;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof TensorCall call
        && site.equals(call.site)
        && arguments.equals(call.arguments);
  }

  @Override
  @SuppressWarnings("RedundantOverride") // the inherited hash covers the product, and is cached
  public int hashCode() {
    return super.hashCode();
  }
}
