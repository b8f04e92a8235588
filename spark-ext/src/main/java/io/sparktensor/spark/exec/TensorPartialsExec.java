package io.sparktensor.spark.exec;

import io.sparktensor.spark.expression.Constants;
import io.sparktensor.spark.expression.StatisticAggregate;
import io.sparktensor.spark.settings.TaskSettings;
import io.sparktensor.spark.shim.Scala;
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
import scala.Option;
import scala.collection.immutable.Seq;

/**
 * Computes the arguments of some aggregates and folds them into partial states, on the executor's
 * device. It takes rows or columnar batches.
 */
public final class TensorPartialsExec extends DeviceExec {
  private static final long serialVersionUID = 1L;

  private final Seq<NamedExpression> columns;
  private final Seq<Expression> aggregates;
  private final Seq<Attribute> states;
  private final Grouping grouping;
  private final Option<Expression> condition;

  /** {@code condition} filters the rows of a columnar child. */
  public TensorPartialsExec(
      Seq<NamedExpression> columns,
      Seq<Expression> aggregates,
      Seq<Attribute> states,
      Grouping grouping,
      Option<Expression> condition,
      SparkPlan child) {
    super(child);
    this.columns = columns;
    this.aggregates = aggregates;
    this.states = states;
    this.grouping = grouping;
    this.condition = condition;
  }

  @Override
  public RDD<InternalRow> doExecute() {
    OperatorInput upstream = new OperatorInput(child, condition);
    NestedValues nested = upstream.newNestedValues();
    PartialsRun.Spec job =
        new PartialsRun.Spec(
            Scala.list(columns).stream()
                .map(column -> upstream.bind((Expression) column, nested))
                .toList(),
            Scala.list(aggregates).stream()
                .map(call -> (StatisticAggregate) upstream.bind(Constants.broadcast(call), nested))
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
  protected SparkPlan withChildren(Seq<SparkPlan> children) {
    OperatorInput upstream = OperatorInput.withoutConversions(children.head(), condition);
    return new TensorPartialsExec(
        columns, aggregates, states, grouping, upstream.condition(), upstream.child());
  }

  @Override
  protected List<Object> fields() {
    return List.of(columns, aggregates, states, grouping, condition, child);
  }
}
