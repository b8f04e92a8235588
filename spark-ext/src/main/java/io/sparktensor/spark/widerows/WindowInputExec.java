package io.sparktensor.spark.widerows;

import io.sparktensor.spark.shim.Bases;
import io.sparktensor.spark.shim.CaseNode;
import io.sparktensor.spark.shim.Scala;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.plans.physical.Distribution;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.window.WindowExec;
import org.apache.spark.sql.internal.ReadOnlySQLConf;
import org.apache.spark.sql.internal.SQLConf;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Seq;

/**
 * Fits a window's buffer to rows that hold tensors. The window keeps 4,096 rows on the heap before
 * it turns to memory that can spill. It reads that setting in the task, once its input is open, so
 * this looks at the first rows and lowers it. Spark 3.5 reads it on the driver.
 */
public final class WindowInputExec extends Bases.ForSparkPlan implements CaseNode {
  private static final long serialVersionUID = 1L;

  private static final String BUFFER_ROWS = "spark.sql.windowExec.buffer.in.memory.threshold";
  private static final long BUFFER_BYTES = 32 << 20;
  private static final int SAMPLED_ROWS = 64;
  private static final long SAMPLED_BYTES = 1 << 20;

  private final Seq<Expression> partitionSpec;
  private final Seq<SortOrder> orderSpec;
  private final SparkPlan child;

  public WindowInputExec(
      scala.collection.Seq<Expression> partitionSpec,
      scala.collection.Seq<SortOrder> orderSpec,
      SparkPlan child) {
    this.child = child;
    this.partitionSpec = Scala.immutable(partitionSpec);
    this.orderSpec = Scala.immutable(orderSpec);
  }

  /** Returns the window with this operator below it. */
  static SparkPlan below(WindowExec window) {
    return window.mapChildren(
        child -> new WindowInputExec(window.partitionSpec(), window.orderSpec(), child));
  }

  /** A window with no function, which asks the same of its input as the real one. */
  private WindowExec window() {
    return new WindowExec(Scala.seq(List.of()), partitionSpec, orderSpec, child);
  }

  @Override
  public Seq<Distribution> requiredChildDistribution() {
    return Scala.immutable(window().requiredChildDistribution());
  }

  @Override
  @SuppressWarnings({
    "unchecked",
    "rawtypes"
  }) // the inner kind of Seq differs between Scala versions
  public Seq requiredChildOrdering() {
    return Scala.immutable(window().requiredChildOrdering());
  }

  @Override
  public RDD<InternalRow> doExecute() {
    int most = conf().windowExecBufferInMemoryThreshold();
    return child.execute().toJavaRDD().mapPartitions(rows -> fitBuffer(rows, most), true).rdd();
  }

  private static Iterator<InternalRow> fitBuffer(Iterator<InternalRow> rows, int most) {
    Deque<InternalRow> sample = new ArrayDeque<>();
    long widest = 1;
    while (sample.size() < SAMPLED_ROWS
        && widest * sample.size() < SAMPLED_BYTES
        && rows.hasNext()) {
      UnsafeRow row = (UnsafeRow) rows.next();
      widest = Math.max(widest, row.getSizeInBytes());
      sample.add(row.copy());
    }
    String fitting = String.valueOf(Math.min(most, BUFFER_BYTES / widest));
    if (SQLConf.get() instanceof ReadOnlySQLConf) {
      TaskContext.get().getLocalProperties().setProperty(BUFFER_ROWS, fitting);
    } else {
      SQLConf.get().setConfString(BUFFER_ROWS, fitting); // the task's own copy, under Dataset.rdd
    }
    return new Iterator<>() {
      @Override
      public boolean hasNext() {
        return !sample.isEmpty() || rows.hasNext();
      }

      @Override
      public InternalRow next() {
        return sample.isEmpty() ? rows.next() : sample.remove();
      }
    };
  }

  @Override
  public Seq<Attribute> output() {
    return Scala.immutable(child.output());
  }

  @Override
  public Partitioning outputPartitioning() {
    return child.outputPartitioning();
  }

  @Override
  public Seq<SortOrder> outputOrdering() {
    return Scala.immutable(child.outputOrdering());
  }

  @Override
  protected SparkPlan withChildren(Seq<SparkPlan> children) {
    return new WindowInputExec(partitionSpec, orderSpec, children.head());
  }

  @Override
  public List<Object> fields() {
    return List.of(partitionSpec, orderSpec, child);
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
