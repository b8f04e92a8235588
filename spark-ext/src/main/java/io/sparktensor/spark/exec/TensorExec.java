package io.sparktensor.spark.exec;

import io.sparktensor.spark.expression.Constants;
import io.sparktensor.spark.expression.TensorCall;
import io.sparktensor.spark.settings.TaskSettings;
import io.sparktensor.spark.shim.Scala;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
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
import org.apache.spark.sql.vectorized.ColumnarBatch;
import scala.Option;
import scala.collection.immutable.Seq;

/**
 * A projection that computes its tensor calls in batches, on the executor's device. It takes rows
 * or columnar batches, whichever its child has, and gives whichever its parent asks for.
 */
public final class TensorExec extends DeviceExec {
  private static final long serialVersionUID = 1L;

  private final Seq<NamedExpression> columns;
  private final Option<Expression> condition;

  /** {@code condition} filters the rows of a columnar child. */
  public TensorExec(Seq<NamedExpression> columns, Option<Expression> condition, SparkPlan child) {
    super(child);
    this.condition = condition;
    this.columns = columns;
  }

  /** Returns the names of the devices that have computed a batch for this operator. */
  public Set<String> devices() {
    return operatorMetrics().devices();
  }

  @Override
  public RDD<InternalRow> doExecute() {
    return run(RowOutput::new, InternalRow.class);
  }

  @Override
  public RDD<ColumnarBatch> doExecuteColumnar() {
    return run(ColumnarOutput::new, ColumnarBatch.class);
  }

  private interface Output<O> extends Function<PartitionRun, Iterator<O>>, Serializable {}

  private <O> RDD<O> run(Output<O> output, Class<O> type) {
    OperatorInput upstream = new OperatorInput(child, condition);
    NestedValues nested = upstream.newNestedValues();
    List<Expression> bound = new ArrayList<>();
    for (NamedExpression column : Scala.list(columns)) {
      Expression value = column instanceof Alias alias ? alias.child() : (Expression) column;
      bound.add(upstream.bind(Constants.broadcast(value), nested));
    }
    TaskSettings settings = TaskSettings.of(conf());
    OperatorMetrics counters = operatorMetrics();
    return upstream.mapPartitions(
        nested,
        (partition, input, scope) ->
            output.apply(new PartitionRun(bound, partition, input, settings, counters, scope)),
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
    return ColumnarOutput.supports(schema());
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
    return Scala.immutable(new ProjectExec(columns, child).outputOrdering());
  }

  @Override
  public String nodeName() {
    return "TensorExec";
  }

  /** Lists the fused expressions, then the columns that pass by. */
  @Override
  public String argString(int maxFields) {
    StringJoiner fused = new StringJoiner(", ", "fused [", "]");
    List<NamedExpression> passed = new ArrayList<>();
    for (NamedExpression column : Scala.list(columns)) {
      if (TensorCall.of(column) == null) {
        passed.add(column);
      } else {
        fused.add(column.toString());
      }
    }
    String others = new ProjectExec(Scala.seq(passed), child).argString(maxFields);
    return fused
        + (passed.isEmpty() ? "" : ", passing " + others)
        + (condition.isEmpty() ? "" : ", where " + condition.get());
  }

  @Override
  protected SparkPlan withChildren(Seq<SparkPlan> children) {
    OperatorInput upstream = OperatorInput.withoutConversions(children.head(), condition);
    return new TensorExec(columns, upstream.condition(), upstream.child());
  }

  @Override
  protected List<Object> fields() {
    return List.of(columns, condition, child);
  }
}
