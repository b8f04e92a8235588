package io.sparktensor.spark.exec;

import io.sparktensor.spark.expression.Constants;
import io.sparktensor.spark.expression.TensorCall;
import io.sparktensor.spark.settings.TaskSettings;
import io.sparktensor.spark.shim.Bases;
import io.sparktensor.spark.shim.CaseNode;
import io.sparktensor.spark.shim.Scala;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.catalyst.plans.physical.UnknownPartitioning;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.collection.immutable.Seq;

/**
 * Runs a list of steps on batches of its child's rows, on the executor's device. It takes rows or
 * columnar batches, whichever its child has, and gives whichever its parent asks for. A plan calls
 * it {@code TensorPartialsExec} where its steps end in folds.
 */
public final class TensorExec extends Bases.ForSparkPlan implements CaseNode {
  private static final long serialVersionUID = 1L;

  private final Seq<NamedExpression> columns;
  private final Grouping grouping;
  private final Option<Expression> condition;
  private final SparkPlan child;
  private @Nullable OperatorMetrics metrics;

  /** {@code condition} filters the rows of a columnar child. */
  public TensorExec(
      Seq<NamedExpression> columns,
      Grouping grouping,
      Option<Expression> condition,
      SparkPlan child) {
    this.columns = columns;
    this.grouping = grouping;
    this.condition = condition;
    this.child = child;
  }

  @Override
  public scala.collection.immutable.Map<String, SQLMetric> metrics() {
    return operatorMetrics().byKey();
  }

  private synchronized OperatorMetrics operatorMetrics() {
    if (metrics == null) {
      metrics = new OperatorMetrics(session());
    }
    return metrics;
  }

  /** Returns the names of the devices that have computed a batch for this operator. */
  public Set<String> devices() {
    return operatorMetrics().devices();
  }

  @Override
  public RDD<InternalRow> doExecute() {
    return run(grouping.folds() ? PartialsRun::new : PartitionRun::new, InternalRow.class);
  }

  @Override
  public RDD<ColumnarBatch> doExecuteColumnar() {
    return run(task -> new ColumnarOutput(new PartitionRun(task)), ColumnarBatch.class);
  }

  private interface Output<O> extends Function<TaskInput, Iterator<O>>, Serializable {}

  private <O> RDD<O> run(Output<O> output, Class<O> type) {
    OperatorInput upstream = new OperatorInput(child, condition);
    NestedValues nested = upstream.newNestedValues();
    List<Expression> bound = new ArrayList<>();
    for (NamedExpression column : Scala.list(columns)) {
      Expression value = column instanceof Alias alias ? alias.child() : (Expression) column;
      bound.add(upstream.bind(Constants.broadcast(value), nested));
    }
    // The task must not capture this operator, whose whole plan would then travel with it.
    Grouping groups = grouping;
    TaskSettings settings = TaskSettings.of(conf());
    OperatorMetrics counters = operatorMetrics();
    return upstream.mapPartitions(
        nested,
        (partition, rows, scope) ->
            output.apply(new TaskInput(bound, groups, partition, rows, settings, counters, scope)),
        type);
  }

  @Override
  public boolean supportsRowBased() {
    return true;
  }

  /**
   * A union of children that are partitioned alike promises that partitioning, but keeps it only
   * for rows. Given batches, it would split each group in two.
   */
  @Override
  public boolean supportsColumnar() {
    return canGiveBatches() && outputPartitioning() instanceof UnknownPartitioning;
  }

  boolean canGiveBatches() {
    return !grouping.folds() && ColumnarOutput.supports(schema());
  }

  @Override
  public Seq<Attribute> output() {
    return Scala.immutable(new ProjectExec(columns, child).output());
  }

  @Override
  public Partitioning outputPartitioning() {
    return new ProjectExec(columns, child).outputPartitioning();
  }

  @Override
  public Seq<SortOrder> outputOrdering() {
    return grouping.folds()
        ? Scala.seq(List.of())
        : Scala.immutable(new ProjectExec(columns, child).outputOrdering());
  }

  @Override
  public String nodeName() {
    return grouping.folds() ? "TensorPartialsExec" : "TensorExec";
  }

  /** Lists the fused expressions, then the columns that pass by. */
  @Override
  public String argString(int maxFields) {
    List<NamedExpression> passed = Scala.list(columns);
    List<NamedExpression> keys = List.copyOf(passed.subList(0, grouping.keys()));
    List<NamedExpression> fused =
        new ArrayList<>(passed.subList(passed.size() - grouping.states(), passed.size()));
    passed.stream().filter(column -> TensorCall.of(column) != null).forEach(fused::add);
    passed.removeAll(fused);
    String others = new ProjectExec(Scala.seq(passed), child).argString(maxFields);
    return "fused "
        + fused
        + (keys.isEmpty() ? "" : ", by " + keys)
        + (passed.isEmpty() || !grouping.everyRow() ? "" : ", passing " + others)
        + (condition.isEmpty() ? "" : ", where " + condition.get());
  }

  @Override
  protected SparkPlan withChildren(Seq<SparkPlan> children) {
    OperatorInput upstream = OperatorInput.withoutConversions(children.head(), condition);
    return new TensorExec(columns, grouping, upstream.condition(), upstream.child());
  }

  @Override
  public List<Object> fields() {
    return List.of(columns, grouping, condition, child);
  }

  @Override
  public Seq<SparkPlan> children() {
    return Scala.seq(List.of(child));
  }

  @Override
  @SuppressWarnings("EqualsHashCode") // see CaseNode
  public boolean equals(@Nullable Object other) {
    return hasFieldsOf(other);
  }
}
