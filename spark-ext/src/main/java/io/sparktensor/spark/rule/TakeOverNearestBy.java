package io.sparktensor.spark.rule;

import io.sparktensor.gpu.search.Measure;
import io.sparktensor.spark.shim.NearestBy;
import io.sparktensor.spark.shim.Release;
import io.sparktensor.spark.shim.Scala;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.functions;
import org.jspecify.annotations.Nullable;

/**
 * Runs Spark's {@code JOIN ... NEAREST} as our search, where its score is a measure that we know,
 * between a vector of either side. Spark's optimiser would turn it into a cross product.
 */
public final class TakeOverNearestBy extends Rule<LogicalPlan> {
  private static final Map<String, Measure> MEASURES =
      Map.of(
          "vector_cosine_similarity", Measure.COSINE,
          "vector_inner_product", Measure.DOT,
          "vector_l2_distance", Measure.L2,
          "tensor_cosine_similarity", Measure.COSINE,
          "tensor_l2_distance", Measure.L2);

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    LogicalPlan node = plan.mapChildren(this::apply);
    NearestBy join = Release.nearestBy(node);
    LogicalPlan ours = join == null ? null : rewrite(join);
    return ours == null ? node : ours;
  }

  /** Returns null for a join that is left to Spark. */
  static @Nullable LogicalPlan rewrite(NearestBy join) {
    Expression score =
        join.score().prettyName().equals("tensor_item")
            ? join.score().children().head()
            : join.score();
    Measure measure = MEASURES.get(score.prettyName());
    List<Expression> vectors = Scala.list(score.children());
    if (measure == null
        || measure.isDistance() != join.isDistance()
        || !score.deterministic()
        || vectors.size() != 2
        || join.right().isStreaming()
        // An outer join computes each side a second time, for the rows that have no match.
        || (join.isOuter() && !(join.left().deterministic() && join.right().deterministic()))) {
      return null;
    }
    if (!isVectorOf(vectors.get(0), join.left())) {
      Collections.reverse(vectors);
    }
    if (!isVectorOf(vectors.get(0), join.left()) || !isVectorOf(vectors.get(1), join.right())) {
      return null;
    }
    StandIn left = standIn("left", join.left(), vectors.get(0));
    StandIn right = standIn("right", join.right(), vectors.get(1));
    Dataset<Row> queries = side(left, score.prettyName());
    Dataset<Row> stored = side(right, score.prettyName());
    Dataset<Row> pairs =
        new NearestQuery("left", "right", join.k(), measure.toString(), null, null, null)
            .of(queries, stored)
            .select("query.*", "match.*");
    if (join.isOuter()) {
      Dataset<Row> any = stored.where(functions.col("right").isNotNull()).limit(1);
      pairs =
          pairs.unionByName(
              queries.join(any, functions.col("left").isNotNull(), "left_anti"), true);
    }
    LogicalPlan plan = pairs.drop("left", "right").queryExecution().analyzed();
    List<Attribute> wanted = Scala.list(join.left().output());
    wanted.addAll(Scala.list(join.right().output()));
    return StandIn.renamed(
        Scala.list(plan.output()), wanted, StandIn.replace(plan, List.of(left, right)));
  }

  private static boolean isVectorOf(Expression vector, LogicalPlan side) {
    return NearestQuery.isVector(vector.dataType())
        && vector.references().nonEmpty()
        && vector.references().subsetOf(side.outputSet())
        && !SubqueryExpression.hasSubquery(vector);
  }

  private static StandIn standIn(String name, LogicalPlan side, Expression vector) {
    List<Expression> values = new ArrayList<>(Scala.list(side.output()));
    values.add(vector);
    return new StandIn(name, side, values);
  }

  /** Returns a side whose vector has the side's own name. */
  private static Dataset<Row> side(StandIn side, String function) {
    String name = side.name();
    Dataset<Row> empty =
        side.table().withColumnRenamed(side.column(side.values().size() - 1), name);
    if (function.startsWith("tensor_")) {
      return empty;
    }
    // Spark's own functions give NULL for these, and a row without a score has no match.
    Column own = functions.col(name);
    Column hasScore = functions.size(functions.array_compact(own)).equalTo(functions.size(own));
    if (function.equals("vector_cosine_similarity")) {
      hasScore =
          hasScore.and(
              functions.array_max(own).notEqual(0).or(functions.array_min(own).notEqual(0)));
    }
    return empty.withColumn(name, functions.when(hasScore, own));
  }
}
