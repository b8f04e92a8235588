package io.sparktensor.spark.catalyst;

import io.sparktensor.spark.catalyst.expression.StatisticAggregate;
import io.sparktensor.spark.catalyst.interop.Scala;
import io.sparktensor.spark.catalyst.plan.TensorPartials;
import io.sparktensor.spark.settings.TaskSettings;
import java.util.List;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.collection.immutable.Seq;

/** Runs a {@link TensorPartials} on the executor's device. It takes rows or columnar batches. */
public final class TensorPartialsExec extends DeviceExec {
  private static final long serialVersionUID = 1L;

  private final Seq<NamedExpression> columns;
  private final Seq<Expression> aggregates;
  private final Seq<Attribute> states;
  private final TensorPartials.Grouping grouping;
  private final Option<Expression> condition;
  private final SparkPlan child;

  /**
   * {@code condition} filters the rows of a columnar child. Catalyst copies a node through this.
   */
  public TensorPartialsExec(
      Seq<NamedExpression> columns,
      Seq<Expression> aggregates,
      Seq<Attribute> states,
      TensorPartials.Grouping grouping,
      Option<Expression> condition,
      SparkPlan child) {
    this.columns = columns;
    this.aggregates = aggregates;
    this.states = states;
    this.grouping = grouping;
    this.condition = condition;
    this.child = child;
  }

  @Override
  public RDD<InternalRow> doExecute() {
    Upstream upstream = new Upstream(child, condition);
    NestedValues nested = upstream.newNestedValues();
    PartialsRun.Job job =
        new PartialsRun.Job(
            Scala.list(columns).stream()
                .map(column -> upstream.bind((Expression) column, nested))
                .toList(),
            Scala.list(aggregates).stream()
                .map(call -> (StatisticAggregate) upstream.bind(call, nested))
                .toList(),
            grouping,
            TaskSettings.of(conf()),
            operatorMetrics());
    return upstream.mapPartitions(
        nested,
        (partition, input, scope) -> new PartialsRun(job, partition, input, scope),
        InternalRow.class);
  }

  @Override
  public Seq<Attribute> output() {
    List<Attribute> output = Scala.list(new ProjectExec(columns, child).output());
    output.addAll(Scala.list(states));
    return Scala.seq(output);
  }

  @Override
  public AttributeSet producedAttributes() {
    return AttributeSet.apply(Scala.<Expression>seq(Scala.list(states)));
  }

  @Override
  public Partitioning outputPartitioning() {
    return new ProjectExec(columns, child).outputPartitioning();
  }

  @Override
  public String nodeName() {
    return "TensorPartialsExec";
  }

  @Override
  public String argString(int maxFields) {
    List<NamedExpression> all = Scala.list(columns);
    return Scala.list(aggregates)
        + (grouping.keys() == 0 ? "" : ", by " + all.subList(0, grouping.keys()))
        + (grouping.everyRow() ? ", passing each row's " + all : "")
        + (condition.isEmpty() ? "" : ", where " + condition.get());
  }

  @Override
  public Seq<SparkPlan> children() {
    return Scala.seq(List.of(child));
  }

  @Override
  protected SparkPlan withChildren(Seq<SparkPlan> children) {
    Upstream upstream = Upstream.withoutConversions(children.head(), condition);
    return new TensorPartialsExec(
        columns, aggregates, states, grouping, upstream.condition(), upstream.child());
  }

  private List<Object> fields() {
    return List.of(columns, aggregates, states, grouping, condition, child);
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
    return other instanceof TensorPartialsExec;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof TensorPartialsExec exec && fields().equals(exec.fields());
  }

  @Override
  @SuppressWarnings("RedundantOverride") // the inherited hash covers the product, and is cached
  public int hashCode() {
    return super.hashCode();
  }
}
