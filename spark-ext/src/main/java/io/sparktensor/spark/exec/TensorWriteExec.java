package io.sparktensor.spark.exec;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.row.TaskError;
import io.sparktensor.spark.shim.Bases;
import io.sparktensor.spark.shim.CaseNode;
import io.sparktensor.spark.shim.Scala;
import java.util.List;
import org.apache.spark.Partition;
import org.apache.spark.SparkException;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.connector.write.WriterCommitMessage;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.WriteFilesSpec;
import org.jspecify.annotations.Nullable;
import scala.collection.Iterator;
import scala.collection.immutable.Seq;

/**
 * Stands above Spark's writing of files, so that our errors leave the task as {@link TaskError}s.
 * Spark hides whatever a writer throws behind "Task failed while writing rows".
 */
public final class TensorWriteExec extends Bases.ForSparkPlan implements CaseNode {
  private static final long serialVersionUID = 1L;

  private final SparkPlan child;

  /** Catalyst copies a node through its public constructor. */
  public TensorWriteExec(SparkPlan child) {
    this.child = child;
  }

  @Override
  public RDD<WriterCommitMessage> doExecuteWrite(WriteFilesSpec spec) {
    return new Unwrapped(child.executeWrite(spec));
  }

  @Override
  public RDD<InternalRow> doExecute() {
    return child.execute();
  }

  @Override
  public Seq<Attribute> output() {
    return Scala.immutable(child.output());
  }

  @Override
  protected SparkPlan withChildren(Seq<SparkPlan> children) {
    return new TensorWriteExec(children.head());
  }

  @Override
  public List<Object> fields() {
    return List.of(child);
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

  /** The files are written while the iterator is made, before any {@code map} could catch. */
  private static final class Unwrapped extends RDD<WriterCommitMessage> {
    private static final long serialVersionUID = 1L;

    private final RDD<WriterCommitMessage> writes;

    Unwrapped(RDD<WriterCommitMessage> writes) {
      super(writes, writes.elementClassTag());
      this.writes = writes;
    }

    @Override
    public Partition[] getPartitions() {
      return writes.partitions();
    }

    @Override
    public Iterator<WriterCommitMessage> compute(Partition partition, TaskContext task) {
      try {
        return writes.iterator(partition, task);
      } catch (Exception e) {
        Throwable hidden = e instanceof SparkException ? e.getCause() : null;
        if (hidden instanceof TensorException cause) {
          throw new TaskError(cause);
        }
        if (hidden instanceof TaskError error) {
          throw error;
        }
        throw e;
      }
    }
  }
}
