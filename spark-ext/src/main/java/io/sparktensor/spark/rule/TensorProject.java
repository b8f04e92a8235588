package io.sparktensor.spark.rule;

import io.sparktensor.spark.shim.Scala;
import io.sparktensor.spark.shim.UnaryLogicalPlan;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Statistics;
import scala.collection.immutable.Seq;

/**
 * A projection whose columns that are tensor calls are computed in batches. Its other columns are
 * evaluated as Spark would, when a row is read.
 */
public final class TensorProject extends UnaryLogicalPlan {
  private static final long serialVersionUID = 1L;

  private final Seq<NamedExpression> columns;

  public TensorProject(Seq<NamedExpression> columns, LogicalPlan child) {
    super(child);
    this.columns = columns;
  }

  public Seq<NamedExpression> columns() {
    return columns;
  }

  @Override
  public Seq<Attribute> output() {
    return Scala.immutable(new Project(columns, child).output());
  }

  @Override
  public Seq<SortOrder> outputOrdering() {
    return Scala.immutable(new Project(columns, child).outputOrdering());
  }

  /** Spark would take a node that it does not know to be as large as its input. */
  @Override
  public Statistics stats() {
    return new Project(columns, child).stats();
  }

  @Override
  protected LogicalPlan withChildren(Seq<LogicalPlan> children) {
    return new TensorProject(columns, children.head());
  }

  @Override
  protected List<Object> fields() {
    return List.of(columns, child);
  }
}
