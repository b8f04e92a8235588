package io.sparktensor.spark.rule;

import io.sparktensor.spark.exec.Grouping;
import io.sparktensor.spark.exec.TensorExec;
import io.sparktensor.spark.shim.Bases;
import io.sparktensor.spark.shim.CaseNode;
import io.sparktensor.spark.shim.Scala;
import java.io.Serializable;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Statistics;
import org.apache.spark.sql.execution.SparkPlan;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.collection.immutable.Seq;

/**
 * A projection whose tensor calls are computed in batches. Its other columns are evaluated as Spark
 * would, when a row is read. Below an aggregation, its last columns may be partial states.
 */
public final class TensorProject extends Bases.ForLogicalPlan implements CaseNode, Serializable {
  private static final long serialVersionUID = 1L;

  private final Seq<NamedExpression> columns;
  private final Grouping grouping;
  private final LogicalPlan child;

  public TensorProject(Seq<NamedExpression> columns, Grouping grouping, LogicalPlan child) {
    this.columns = columns;
    this.grouping = grouping;
    this.child = child;
  }

  static TensorProject of(List<NamedExpression> columns, LogicalPlan child) {
    return new TensorProject(Scala.seq(columns), Grouping.NONE, child);
  }

  Seq<NamedExpression> columns() {
    return columns;
  }

  LogicalPlan child() {
    return child;
  }

  TensorExec operator(SparkPlan input) {
    return new TensorExec(columns, grouping, Option.empty(), input);
  }

  @Override
  public Seq<Attribute> output() {
    return Scala.immutable(new Project(columns, child).output());
  }

  @Override
  public Seq<SortOrder> outputOrdering() {
    return grouping.folds()
        ? Scala.seq(List.of())
        : Scala.immutable(new Project(columns, child).outputOrdering());
  }

  /** Spark would take a node that it does not know to be as large as its input. */
  @Override
  public Statistics stats() {
    return new Project(columns, child).stats();
  }

  /**
   * A recursive query has its optimised steps analysed again, and the analyser drops the aliases of
   * any node that it does not know.
   */
  @Override
  public boolean analyzed() {
    return true;
  }

  @Override
  public Option<Object> maxRows() {
    return child.maxRows();
  }

  @Override
  public Seq<LogicalPlan> children() {
    return Scala.seq(List.of(child));
  }

  @Override
  protected LogicalPlan withChildren(Seq<LogicalPlan> children) {
    return new TensorProject(columns, grouping, children.head());
  }

  @Override
  public List<Object> fields() {
    return List.of(columns, grouping, child);
  }

  @Override
  @SuppressWarnings("EqualsHashCode") // see CaseNode
  public boolean equals(@Nullable Object other) {
    return hasFieldsOf(other);
  }
}
