package io.sparktensor.spark.rule;

import io.sparktensor.spark.shim.Scala;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.DynamicPruningSubquery;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.planning.ExtractEquiJoinKeys;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import scala.Product;

/**
 * Keeps dynamic partition pruning. Its filter holds a copy of the join's other side and of its
 * keys, and Spark drops the filter unless they are still alike. Rewritten on their own, the copies
 * can come out otherwise, so they are made anew.
 */
final class RestoreDynamicPruning {
  /** Places in {@link ExtractEquiJoinKeys}'s result, and among a pruning filter's fields. */
  private static final int LEFT_KEYS = 1;

  private static final int RIGHT_KEYS = 2;
  private static final int BUILD_KEYS = 2;

  private final LogicalPlan build;
  private final scala.collection.Seq<?> keys;

  private RestoreDynamicPruning(LogicalPlan build, Object keys) {
    this.build = build;
    this.keys = (scala.collection.Seq<?>) keys;
  }

  static LogicalPlan copyBuildSides(LogicalPlan plan) {
    LogicalPlan node = plan.mapChildren(RestoreDynamicPruning::copyBuildSides);
    if (!(node instanceof Join join) || ExtractEquiJoinKeys.unapply(join).isEmpty()) {
      return node;
    }
    Product parts = ExtractEquiJoinKeys.unapply(join).get();
    return join.withNewChildren(
        Scala.seq(
            List.of(
                new RestoreDynamicPruning(join.right(), parts.productElement(RIGHT_KEYS))
                    .in(join.left()),
                new RestoreDynamicPruning(join.left(), parts.productElement(LEFT_KEYS))
                    .in(join.right()))));
  }

  private LogicalPlan in(LogicalPlan plan) {
    LogicalPlan node = plan.mapChildren(this::in);
    return node instanceof Filter ? node.mapExpressions(this::inCondition) : node;
  }

  private Expression inCondition(Expression expression) {
    if (!(expression instanceof DynamicPruningSubquery pruning)) {
      return expression.mapChildren(this::inCondition);
    }
    AttributeSet read = AttributeSet.apply(pruning.buildKeys());
    if (read.isEmpty() || !read.subsetOf(build.outputSet())) {
      return pruning;
    }
    DynamicPruningSubquery restored = pruning.withNewPlan(build);
    // Its constructor differs between Spark's versions.
    Object[] fields = new Object[restored.productArity()];
    Arrays.setAll(fields, restored::productElement);
    fields[BUILD_KEYS] = keys;
    return keys.size() == pruning.buildKeys().size() ? restored.makeCopy(fields) : restored;
  }
}
