package io.sparktensor.spark.expression;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.Catalog;
import io.sparktensor.kernels.functions.Implementation;
import io.sparktensor.spark.shim.Internals;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.WindowExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;

/**
 * Builds {@code try_tensor}. Every call gives NULL for a NULL argument, so a chain of lenient calls
 * gives NULL if any fails, and can still be fused. Only where other SQL could turn that NULL into a
 * value must a {@link TryTensor} catch the error instead.
 */
public final class TryTensorBuilder {
  static final String FUNCTION = Catalog.of(Implementation.Builtin.TRY).name();

  private TryTensorBuilder() {}

  /** Builds {@code try_tensor} as a query writes it, and refuses one that could catch nothing. */
  static Expression around(Expression expression) {
    if (!holdsCall(expression)) {
      throw new TensorException(
          expression.exists(TryTensorBuilder::readsOtherRows)
              ? "it covers no tensor function, since it does not reach into an aggregate or a window; put it around the call inside, as in tensor_mean_agg(try_tensor(tensor_decode_image(content)))"
              : "it covers no tensor function, since it does not reach into a column or a subquery; put it around the call that may fail, as in try_tensor(tensor_decode_image(content)). To skip files that cannot be read, use the option ignoreCorruptFiles");
    }
    return of(expression);
  }

  private static boolean holdsCall(Expression expression) {
    return expression instanceof DeclaredCall
        || Internals.isSqlFunction(expression)
        || (!readsOtherRows(expression)
            && expression.children().exists(TryTensorBuilder::holdsCall));
  }

  /** Returns an expression that is NULL where a call in this one fails. */
  public static Expression of(Expression expression) {
    if (!mayFail(expression)) {
      return expression;
    }
    if (expression instanceof DeclaredCall call) {
      return call.at(call.site().asLenient(true)).mapChildren(TryTensorBuilder::of);
    }
    return Internals.isNullIntolerant(expression)
        ? expression.mapChildren(TryTensorBuilder::of)
        : new TryTensor(withoutRefusals(expression));
  }

  /** The body of a user's SQL function is not known until later. */
  private static boolean mayFail(Expression expression) {
    if (expression instanceof TryTensor || readsOtherRows(expression)) {
      return false;
    }
    return (expression instanceof DeclaredCall call && !call.isLenient())
        || Internals.isSqlFunction(expression)
        || expression.children().exists(TryTensorBuilder::mayFail);
  }

  private static boolean readsOtherRows(Expression expression) {
    return expression instanceof AggregateExpression || expression instanceof WindowExpression;
  }

  /** A call that analysis would refuse is left to fail for each row that reaches it. */
  private static Expression withoutRefusals(Expression expression) {
    if (readsOtherRows(expression)) {
      return expression;
    }
    Expression own =
        expression instanceof DeclaredCall call && call.site().refusal() != null
            ? call.at(call.site().asLenient(false))
            : expression;
    return own.mapChildren(TryTensorBuilder::withoutRefusals);
  }

  /** Returns a lenient chain as it was written inside {@code try_tensor}, for printing. */
  static Expression asWritten(Expression expression) {
    return expression instanceof DeclaredCall call && call.isLenient()
        ? call.at(call.site().asLenient(false)).mapChildren(TryTensorBuilder::asWritten)
        : expression;
  }
}
