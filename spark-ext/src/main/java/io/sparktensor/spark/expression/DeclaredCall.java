package io.sparktensor.spark.expression;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.Declaration;
import io.sparktensor.spark.row.TensorSchema;
import java.util.List;
import org.apache.spark.sql.catalyst.analysis.TypeCheckResult;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.types.DataType;
import scala.collection.immutable.Seq;

/**
 * What Catalyst needs of a call of any declared function, however it is evaluated. It does not say
 * that NULL gives NULL: Spark would infer IS NOT NULL filters, which read every tensor.
 */
public abstract class DeclaredCall extends InterpretedExpression {
  private static final long serialVersionUID = 1L;

  private final CallSite site;
  private final Seq<Expression> arguments;

  DeclaredCall(CallSite site, Seq<Expression> arguments) {
    this.site = site;
    this.arguments = arguments;
  }

  public Declaration declaration() {
    return site.declaration();
  }

  CallSite site() {
    return site;
  }

  /** Returns a call of the same arguments. */
  abstract DeclaredCall at(CallSite site);

  boolean isLenient() {
    return site.lenient();
  }

  @Override
  public DataType dataType() {
    return site.part() == CallSite.WHOLE ? site.type() : TensorSchema.TYPE;
  }

  /**
   * A refused call must count as resolved, or Spark would never build a {@code try_tensor} around
   * it.
   */
  @Override
  public boolean resolved() {
    return site.refusal() == null ? super.resolved() : childrenResolved();
  }

  /** Spark asks this of every expression at the end of analysis. */
  @Override
  public TypeCheckResult checkInputDataTypes() {
    if (site.refusal() != null) {
      throw AnalysisErrors.raise(new TensorException(site.refusal()));
    }
    return super.checkInputDataTypes();
  }

  /** {@code VALUES} takes only foldable expressions, but a large result would swell the plan. */
  @Override
  public boolean foldable() {
    return site.small() && arguments.forall(Expression::foldable);
  }

  /** Any operator may take a call to its tasks, as may the parents of that operator. */
  Object writeReplace() {
    return Constants.settleArguments(this);
  }

  @Override
  public String prettyName() {
    return site.function();
  }

  @Override
  public String sql() {
    return CallText.of(this, Expression::sql);
  }

  @Override
  public String toString() {
    return CallText.of(this, Expression::toString);
  }

  @Override
  public Seq<Expression> children() {
    return arguments;
  }

  @Override
  public List<Object> fields() {
    return List.of(site, arguments);
  }
}
