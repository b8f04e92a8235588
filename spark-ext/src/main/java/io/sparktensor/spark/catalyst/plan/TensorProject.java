package io.sparktensor.spark.catalyst.plan;

import io.sparktensor.spark.catalyst.expression.TensorCall;
import io.sparktensor.spark.catalyst.interop.Scala;
import io.sparktensor.spark.catalyst.version.Bases;
import java.io.Serializable;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Statistics;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.collection.immutable.Seq;

/**
 * A projection whose columns that are tensor calls are computed in batches. Its other columns are
 * evaluated as Spark would, when a row is read.
 */
public final class TensorProject extends Bases.ForLogicalPlan implements Serializable {
  private static final long serialVersionUID = 1L;

  private final Seq<NamedExpression> columns;
  private final LogicalPlan child;

  /** Catalyst copies a node through its public constructor. */
  public TensorProject(Seq<NamedExpression> columns, LogicalPlan child) {
    this.columns = columns;
    this.child = child;
  }

  /** Returns the call that a column is, or null if it is anything else. */
  public static @Nullable TensorCall call(NamedExpression column) {
    return column instanceof Alias alias && alias.child() instanceof TensorCall call ? call : null;
  }

  public Seq<NamedExpression> columns() {
    return columns;
  }

  public LogicalPlan child() {
    return child;
  }

  @Override
  public Seq<Attribute> output() {
    return Scala.immutable(new Project(columns, child).output());
  }

  @Override
  public Seq<SortOrder> outputOrdering() {
    return Scala.immutable(new Project(columns, child).outputOrdering());
  }

  /**
   * A recursive query has its optimised steps analysed again, and the analyser drops the aliases of
   * any node that it does not know.
   */
  @Override
  public boolean analyzed() {
    return true;
  }

  /** Spark would take a node that it does not know to be as large as its input. */
  @Override
  public Statistics stats() {
    return new Project(columns, child).stats();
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
    return new TensorProject(columns, children.head());
  }

  @Override
  public int productArity() {
    return 2;
  }

  @Override
  public Object productElement(int index) {
    return index == 0 ? columns : child;
  }

  @Override
  public boolean canEqual(Object other) {
    return other instanceof TensorProject;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof TensorProject project
        && columns.equals(project.columns)
        && child.equals(project.child);
  }

  @Override
  @SuppressWarnings("RedundantOverride") // the inherited hash covers the product, and is cached
  public int hashCode() {
    return super.hashCode();
  }
}
