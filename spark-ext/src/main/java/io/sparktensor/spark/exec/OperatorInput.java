package io.sparktensor.spark.exec;

import io.sparktensor.spark.expression.Guards;
import java.util.function.UnaryOperator;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BasePredicate;
import org.apache.spark.sql.catalyst.expressions.BindReferences;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Predicate;
import org.apache.spark.sql.catalyst.expressions.package$;
import org.apache.spark.sql.catalyst.plans.physical.UnknownPartitioning;
import org.apache.spark.sql.execution.ColumnarToRowExec;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.RowToColumnarExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.UnionExec;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import scala.Option;
import scala.reflect.ClassTag;

/**
 * What one of our operators reads.
 *
 * @param condition filters the rows of a columnar child
 */
record OperatorInput(SparkPlan child, Option<Expression> condition) {
  /**
   * Spark assumes that an operator takes what it gives, and converts its input to suit. Each
   * conversion copies every tensor. A running session cannot be given a columnar rule to remove
   * them, so they are refused here, as they are inserted. A filter on a columnar scan is taken over
   * for the same reason.
   */
  static OperatorInput withoutConversions(SparkPlan child, Option<Expression> condition) {
    SparkPlan rows = child instanceof RowToColumnarExec conversion ? conversion.child() : child;
    SparkPlan source =
        rows instanceof ProjectExec project
                && project.projectList().forall(column -> column instanceof Attribute)
            ? project.child()
            : rows;
    if (source instanceof ColumnarToRowExec conversion) {
      return new OperatorInput(conversion.child(), condition);
    }
    if (source instanceof FilterExec filter
        && filter.condition().deterministic()
        && filter.child() instanceof ColumnarToRowExec conversion) {
      return new OperatorInput(conversion.child(), Option.apply(filter.condition()));
    }
    return new OperatorInput(rows, condition);
  }

  /** Returns where {@link #bind} notes what has to be copied out of the child's batches. */
  NestedValues newNestedValues() {
    return new NestedValues(child.output().size());
  }

  /** Binds an expression to the rows that {@link #mapPartitions} gives. */
  Expression bind(Expression expression, NestedValues nested) {
    return hasBatches() ? nested.redirect(bind(expression)) : bind(expression);
  }

  private Expression bind(Expression expression) {
    return BindReferences.bindReference(
        expression, package$.MODULE$.AttributeSeq(child.output()), false);
  }

  /** A union keeps the partitioning that it promises only when it gives rows. */
  private boolean hasBatches() {
    if (condition.isDefined()) {
      return true;
    }
    if (child instanceof UnionExec
        && child.supportsRowBased()
        && !(child.outputPartitioning() instanceof UnknownPartitioning)) {
      return false;
    }
    return child instanceof TensorExec own ? own.canGiveBatches() : child.supportsColumnar();
  }

  /** Gives each partition to {@code work}, from columnar batches if the child has them. */
  <O> RDD<O> mapPartitions(NestedValues nested, TensorTask.Body<O> work, Class<O> type) {
    ClassTag<O> tag = ClassTag.apply(type);
    if (!hasBatches()) {
      TensorTask.ChildOpener<InternalRow> source = (partition, rows) -> ChildRows.ofRows(rows);
      return child.execute().mapPartitionsWithEvaluator(new TensorTask<>(source, work), tag);
    }
    NestedValues tested = newNestedValues();
    Expression filter =
        condition.isEmpty() ? null : bind(Guards.asGenerated(condition.get()), tested);
    TensorTask.ChildOpener<ColumnarBatch> source =
        (partition, batches) ->
            ChildRows.ofBatches(
                batches,
                filter == null ? null : test(filter, tested, partition),
                nested.newCopier());
    return child.executeColumnar().mapPartitionsWithEvaluator(new TensorTask<>(source, work), tag);
  }

  private static java.util.function.Predicate<InternalRow> test(
      Expression filter, NestedValues nested, int partition) {
    BasePredicate predicate = Predicate.create(filter);
    predicate.initialize(partition);
    UnaryOperator<InternalRow> withCopies = nested.newCopier();
    return row -> predicate.eval(withCopies.apply(row));
  }
}
