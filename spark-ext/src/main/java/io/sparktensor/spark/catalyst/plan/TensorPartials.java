package io.sparktensor.spark.catalyst.plan;

import io.sparktensor.spark.catalyst.interop.Scala;
import io.sparktensor.spark.catalyst.version.Bases;
import java.io.Serializable;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.collection.immutable.Seq;

/**
 * Turns the tensors of some aggregates into partial states, below the aggregate that merges them.
 * The output is the columns and then a column of states for each aggregate, NULL on most rows.
 */
public final class TensorPartials extends Bases.ForLogicalPlan implements Serializable {
  private static final long serialVersionUID = 1L;

  /**
   * How rows are grouped and passed on.
   *
   * @param keys how many of the leading columns tell groups apart
   * @param everyRow whether other aggregates need each row, or only rows with states go on
   */
  public record Grouping(int keys, boolean everyRow) implements Serializable {}

  private final Seq<NamedExpression> columns;
  private final Seq<Expression> aggregates;
  private final Seq<Attribute> states;
  private final Grouping grouping;
  private final LogicalPlan child;

  /** Catalyst copies a node through its public constructor. */
  public TensorPartials(
      Seq<NamedExpression> columns,
      Seq<Expression> aggregates,
      Seq<Attribute> states,
      Grouping grouping,
      LogicalPlan child) {
    this.columns = columns;
    this.aggregates = aggregates;
    this.states = states;
    this.grouping = grouping;
    this.child = child;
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

  public LogicalPlan child() {
    return child;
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

  /** See {@link TensorProject#analyzed}. */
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
    return new TensorPartials(columns, aggregates, states, grouping, children.head());
  }

  private List<Object> fields() {
    return List.of(columns, aggregates, states, grouping, child);
  }

  @Override
  public int productArity() {
    return fields().size();
  }

  @Override
  public Object productElement(int index) {
    return fields().get(index);
  }

  @Override
  public boolean canEqual(Object other) {
    return other instanceof TensorPartials;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof TensorPartials partials && fields().equals(partials.fields());
  }

  @Override
  @SuppressWarnings("RedundantOverride") // the inherited hash covers the product, and is cached
  public int hashCode() {
    return super.hashCode();
  }
}
