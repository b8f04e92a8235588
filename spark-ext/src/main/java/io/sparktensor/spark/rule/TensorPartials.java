package io.sparktensor.spark.rule;

import io.sparktensor.spark.exec.Grouping;
import io.sparktensor.spark.shim.Scala;
import io.sparktensor.spark.shim.UnaryLogicalPlan;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import scala.collection.immutable.Seq;

/**
 * Turns the tensors of some aggregates into partial states, below the aggregate that merges them.
 * The output is the columns and then a column of states for each aggregate, NULL on most rows.
 */
public final class TensorPartials extends UnaryLogicalPlan {
  private static final long serialVersionUID = 1L;

  private final Seq<NamedExpression> columns;
  private final Seq<Expression> aggregates;
  private final Seq<Attribute> states;
  private final Grouping grouping;

  public TensorPartials(
      Seq<NamedExpression> columns,
      Seq<Expression> aggregates,
      Seq<Attribute> states,
      Grouping grouping,
      LogicalPlan child) {
    super(child);
    this.columns = columns;
    this.aggregates = aggregates;
    this.states = states;
    this.grouping = grouping;
  }

  public Seq<NamedExpression> columns() {
    return columns;
  }

  /** Returns a {@link StatisticAggregate} with constant settings for each column of states. */
  public Seq<Expression> aggregates() {
    return aggregates;
  }

  public Seq<Attribute> states() {
    return states;
  }

  public Grouping grouping() {
    return grouping;
  }

  @Override
  public Seq<Attribute> output() {
    List<Attribute> output = Scala.list(new Project(columns, child).output());
    output.addAll(Scala.list(states));
    return Scala.seq(output);
  }

  @Override
  public AttributeSet producedAttributes() {
    return AttributeSet.apply(Scala.<Expression>seq(Scala.list(states)));
  }

  @Override
  protected LogicalPlan withChildren(Seq<LogicalPlan> children) {
    return new TensorPartials(columns, aggregates, states, grouping, children.head());
  }

  @Override
  protected List<Object> fields() {
    return List.of(columns, aggregates, states, grouping, child);
  }
}
