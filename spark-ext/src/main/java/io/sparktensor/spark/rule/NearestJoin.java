package io.sparktensor.spark.rule;

import io.sparktensor.gpu.search.Criteria;
import io.sparktensor.spark.exec.NearestExec;
import io.sparktensor.spark.shim.Bases;
import io.sparktensor.spark.shim.CaseNode;
import io.sparktensor.spark.shim.Scala;
import java.io.Serializable;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.SparkPlan;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Seq;

/**
 * The logical form of {@link NearestExec}. Each side's columns pass through it one by one, so that
 * Spark prunes those that a query does not use.
 */
public final class NearestJoin extends Bases.ForLogicalPlan implements CaseNode, Serializable {
  private static final long serialVersionUID = 1L;

  private final Criteria criteria;
  private final boolean hasKey;
  private final Seq<Attribute> queryInputs;
  private final Seq<Attribute> storedInputs;
  private final Seq<Attribute> results;
  private final LogicalPlan left;
  private final LogicalPlan right;

  public NearestJoin(
      Criteria criteria,
      boolean hasKey,
      Seq<Attribute> queryInputs,
      Seq<Attribute> storedInputs,
      Seq<Attribute> results,
      LogicalPlan left,
      LogicalPlan right) {
    this.criteria = criteria;
    this.hasKey = hasKey;
    this.queryInputs = queryInputs;
    this.storedInputs = storedInputs;
    this.results = results;
    this.left = left;
    this.right = right;
  }

  NearestExec operator(Function<LogicalPlan, SparkPlan> planner) {
    return new NearestExec(
        criteria,
        hasKey,
        queryInputs,
        storedInputs,
        results,
        planner.apply(left),
        planner.apply(right));
  }

  @Override
  public Seq<Attribute> output() {
    return Scala.seq(
        Stream.of(
                NearestExec.kept(left, queryInputs),
                NearestExec.kept(right, storedInputs),
                Scala.list(results))
            .flatMap(List::stream)
            .toList());
  }

  @Override
  public AttributeSet producedAttributes() {
    return AttributeSet.apply(Scala.<Expression>seq(Scala.list(results)));
  }

  @Override
  public Seq<LogicalPlan> children() {
    return Scala.seq(List.of(left, right));
  }

  @Override
  protected LogicalPlan withChildren(Seq<LogicalPlan> children) {
    return new NearestJoin(
        criteria, hasKey, queryInputs, storedInputs, results, children.head(), children.last());
  }

  @Override
  public List<Object> fields() {
    return List.of(criteria, hasKey, queryInputs, storedInputs, results, left, right);
  }

  @Override
  @SuppressWarnings("EqualsHashCode") // see CaseNode
  public boolean equals(@Nullable Object other) {
    return hasFieldsOf(other);
  }
}
