package io.sparktensor.spark.catalyst;

import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BindReferences;
import org.apache.spark.sql.catalyst.expressions.Expression;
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
record Upstream(SparkPlan child, Option<Expression> condition) {
  /**
   * Spark assumes that an operator takes what it gives, and converts its input to suit. Each
   * conversion copies every tensor. A running session cannot be given a columnar rule to remove
   * them, so they are refused here, as they are inserted. A filter on a columnar scan is taken over
   * for the same reason.
   */
  static Upstream withoutConversions(SparkPlan child, Option<Expression> condition) {
    SparkPlan rows = child instanceof RowToColumnarExec conversion ? conversion.child() : child;
    SparkPlan source =
        rows instanceof ProjectExec project
                && project.projectList().forall(column -> column instanceof Attribute)
            ? project.child()
            : rows;
    if (source instanceof ColumnarToRowExec conversion) {
      return new Upstream(conversion.child(), condition);
    }
    if (source instanceof FilterExec filter
        && filter.condition().deterministic()
        && filter.child() instanceof ColumnarToRowExec conversion) {
      return new Upstream(conversion.child(), Option.apply(filter.condition()));
    }
    return new Upstream(rows, condition);
  }

  /** Binds an expression to the child's columns. */
  Expression bind(Expression expression) {
    return BindReferences.bindReference(
        expression, package$.MODULE$.AttributeSeq(child.output()), false);
  }

  /** A union keeps the partitioning that it promises only when it gives rows. */
  private boolean hasBatches() {
    if (child instanceof UnionExec
        && child.supportsRowBased()
        && !(child.outputPartitioning() instanceof UnknownPartitioning)) {
      return false;
    }
    return child instanceof TensorExec own ? own.canGiveBatches() : child.supportsColumnar();
  }

  /** Gives each partition to {@code work}, from columnar batches if the child has them. */
  <O> RDD<O> mapPartitions(TensorTask.Work<O> work, Class<O> type) {
    ClassTag<O> tag = ClassTag.apply(type);
    if (!hasBatches() && condition.isEmpty()) {
      return child.execute().mapPartitionsWithEvaluator(new TensorTask<>(Input::ofRows, work), tag);
    }
    Expression filter = condition.isEmpty() ? null : bind(condition.get());
    TensorTask.Source<ColumnarBatch> source = batches -> Input.ofBatches(batches, filter);
    return child.executeColumnar().mapPartitionsWithEvaluator(new TensorTask<>(source, work), tag);
  }
}
