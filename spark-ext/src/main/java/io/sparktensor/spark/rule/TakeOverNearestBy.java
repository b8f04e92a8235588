package io.sparktensor.spark.rule;

import io.sparktensor.gpu.search.Measure;
import io.sparktensor.spark.shim.NearestBy;
import io.sparktensor.spark.shim.Release;
import io.sparktensor.spark.shim.Scala;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;
import scala.Option;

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
        || join.right().isStreaming()) {
      return null;
    }
    if (!isVectorOf(vectors.get(0), join.left())) {
      Collections.reverse(vectors);
    }
    if (!isVectorOf(vectors.get(0), join.left()) || !isVectorOf(vectors.get(1), join.right())) {
      return null;
    }
    Dataset<Row> queries = side(join.left(), vectors.get(0), score.prettyName(), "left");
    Dataset<Row> stored = side(join.right(), vectors.get(1), score.prettyName(), "right");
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
    return renamed(Scala.list(plan.output()), wanted, withSides(plan, join, vectors));
  }

  private static boolean isVectorOf(Expression vector, LogicalPlan side) {
    return NearestQuery.isVector(vector.dataType())
        && vector.references().nonEmpty()
        && vector.references().subsetOf(side.outputSet())
        && !SubqueryExpression.hasSubquery(vector);
  }

  /**
   * Returns a side with its vector as the column {@code name}, and its own columns numbered after
   * that. A part of a plan cannot be analysed alone, so an empty table stands in for it.
   */
  private static Dataset<Row> side(
      LogicalPlan side, Expression vector, String function, String name) {
    List<StructField> fields = new ArrayList<>();
    for (Attribute column : Scala.list(side.output())) {
      fields.add(DataTypes.createStructField(name + fields.size(), column.dataType(), true));
    }
    fields.add(DataTypes.createStructField(name, vector.dataType(), true));
    Dataset<Row> empty =
        SparkSession.active().createDataFrame(List.<Row>of(), DataTypes.createStructType(fields));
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

  /** Puts the sides in place of the tables that stood in for them. */
  private static LogicalPlan withSides(LogicalPlan plan, NearestBy join, List<Expression> vectors) {
    if (!(plan instanceof LocalRelation)) {
      return plan.mapChildren(child -> withSides(child, join, vectors));
    }
    int side = plan.output().last().name().equals("left") ? 0 : 1;
    LogicalPlan child = side == 0 ? join.left() : join.right();
    List<Expression> values = new ArrayList<>(Scala.list(child.output()));
    values.add(vectors.get(side));
    return renamed(values, Scala.list(plan.output()), child);
  }

  /** Gives each value the name and the id of a column. */
  private static LogicalPlan renamed(
      List<? extends Expression> values, List<Attribute> columns, LogicalPlan child) {
    return new Project(
        Scala.<NamedExpression>seq(
            IntStream.range(0, columns.size())
                .mapToObj(
                    at -> {
                      Attribute column = columns.get(at);
                      return new Alias(
                          values.get(at),
                          column.name(),
                          column.exprId(),
                          column.qualifier(),
                          Option.apply(column.metadata()),
                          Scala.seq(List.of()));
                    })
                .toList()),
        child);
  }
}
