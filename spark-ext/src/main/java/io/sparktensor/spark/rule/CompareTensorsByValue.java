package io.sparktensor.spark.rule;

import io.sparktensor.spark.expression.Expressions;
import io.sparktensor.spark.expression.SortKey;
import io.sparktensor.spark.expression.StackAggregate;
import io.sparktensor.spark.shim.Release;
import io.sparktensor.spark.shim.Scala;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.catalyst.expressions.ArrayMax;
import org.apache.spark.sql.catalyst.expressions.ArrayMin;
import org.apache.spark.sql.catalyst.expressions.ArrayTransform;
import org.apache.spark.sql.catalyst.expressions.CreateArray;
import org.apache.spark.sql.catalyst.expressions.CreateNamedStruct;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.GreaterThan;
import org.apache.spark.sql.catalyst.expressions.GreaterThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.Greatest;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.LambdaFunction;
import org.apache.spark.sql.catalyst.expressions.Least;
import org.apache.spark.sql.catalyst.expressions.LessThan;
import org.apache.spark.sql.catalyst.expressions.LessThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Literal$;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.NamedLambdaVariable;
import org.apache.spark.sql.catalyst.expressions.RankLike;
import org.apache.spark.sql.catalyst.expressions.SortArray;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.expressions.WindowExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.Max;
import org.apache.spark.sql.catalyst.expressions.aggregate.MaxBy;
import org.apache.spark.sql.catalyst.expressions.aggregate.Min;
import org.apache.spark.sql.catalyst.expressions.aggregate.MinBy;
import org.apache.spark.sql.catalyst.expressions.aggregate.Mode;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.types.ArrayType;
import scala.Option;

/**
 * Gives a {@link SortKey} to each expression that would order tensors by their bytes. It runs
 * before the optimiser, which evaluates constants and local data. Equality stays as it is, and so
 * do the sorts that Spark adds to group and join.
 */
public final class CompareTensorsByValue extends Rule<LogicalPlan> {
  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    LogicalPlan node =
        plan.mapChildren(this::apply)
            .mapExpressions(expression -> Expressions.rewriteUp(expression, this::byValue));
    return Release.nearestBy(node) == null ? node : node.mapExpressions(SortKey::of);
  }

  private Expression byValue(Expression call) {
    if (call instanceof SubqueryExpression subquery) {
      return subquery.withNewPlan(apply(subquery.plan()));
    }
    if (call instanceof LessThan
        || call instanceof LessThanOrEqual
        || call instanceof GreaterThan
        || call instanceof GreaterThanOrEqual
        || call instanceof RankLike) {
      return holdsTensor(call) ? call.mapChildren(SortKey::of) : call;
    }
    if (call instanceof SortOrder) {
      return withKeyAt(0, call);
    }
    if (call instanceof AggregateFunction && ordersBySecondArgument(call)) {
      return withKeyAt(1, call);
    }
    if (call instanceof AggregateExpression aggregate
        && aggregate.aggregateFunction() instanceof Mode mode
        && holdsTensor(mode)) {
      // Ties are broken by the order of what is counted.
      return valueOf(
          aggregate.mapChildren(
              child ->
                  child instanceof Mode
                      ? child.mapChildren(CompareTensorsByValue::withKey)
                      : child));
    }
    if (call instanceof WindowExpression window
        && window.windowFunction() instanceof GetStructField mode) {
      return valueOf(new WindowExpression(mode.child(), window.windowSpec()));
    }
    if (call instanceof Max max && holdsTensor(call)) {
      return new MaxBy(max.child(), SortKey.of(max.child()));
    }
    if (call instanceof Min min && holdsTensor(call)) {
      return new MinBy(min.child(), SortKey.of(min.child()));
    }
    if ((call instanceof Greatest || call instanceof Least) && holdsTensor(call)) {
      Expression pairs = withKeys(new CreateArray(call.children()));
      return valueOf(call instanceof Greatest ? new ArrayMax(pairs) : new ArrayMin(pairs));
    }
    if ((call instanceof ArrayMax || call instanceof ArrayMin) && holdsTensor(call)) {
      return valueOf(call.mapChildren(CompareTensorsByValue::withKeys));
    }
    if (call instanceof SortArray sort && holdsTensor(call)) {
      return mapElements(
          new SortArray(withKeys(sort.base()), sort.ascendingOrder()),
          CompareTensorsByValue::valueOf);
    }
    return call;
  }

  /** By name, since the form of {@code max_by} that takes a count is not in every Spark. */
  private static boolean ordersBySecondArgument(Expression aggregate) {
    return aggregate instanceof StackAggregate
        || List.of("max_by", "min_by").contains(aggregate.prettyName());
  }

  private static boolean holdsTensor(Expression call) {
    return call.children()
        .exists(child -> child.resolved() && SortKey.holdsTensor(child.dataType()));
  }

  private static Expression withKeyAt(int index, Expression call) {
    if (!holdsTensor(call)) {
      return call;
    }
    List<Expression> children = Scala.list(call.children());
    children.set(index, SortKey.of(children.get(index)));
    return call.withNewChildren(Scala.seq(children));
  }

  private static Expression withKeys(Expression array) {
    return mapElements(array, CompareTensorsByValue::withKey);
  }

  /** Makes a value that is not NULL a pair of its key and itself. */
  private static Expression withKey(Expression value) {
    Expression pair =
        new CreateNamedStruct(
            Scala.seq(
                List.of(
                    Literal$.MODULE$.apply("key"),
                    SortKey.of(value),
                    Literal$.MODULE$.apply("value"),
                    value)));
    return value.nullable()
        ? new If(new IsNull(value), new Literal(null, pair.dataType()), pair)
        : pair;
  }

  private static Expression valueOf(Expression pair) {
    return new GetStructField(pair, 1, Option.empty());
  }

  private static Expression mapElements(Expression array, UnaryOperator<Expression> function) {
    ArrayType type = (ArrayType) array.dataType();
    NamedLambdaVariable element =
        new NamedLambdaVariable(
            "x",
            type.elementType(),
            type.containsNull(),
            NamedExpression.newExprId(),
            new AtomicReference<>());
    return new ArrayTransform(
        array, new LambdaFunction(function.apply(element), Scala.seq(List.of(element)), false));
  }
}
