package io.sparktensor.spark.exec;

import io.sparktensor.spark.shim.Bases;
import io.sparktensor.spark.shim.CaseNode;
import io.sparktensor.spark.shim.Scala;
import io.sparktensor.spark.sink.ZarrWrite;
import java.io.IOException;
import java.util.List;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.execution.SparkPlan;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Seq;
import scala.reflect.ClassTag;

/** Takes the place of Spark's writing of files, whose tasks cannot share one. */
public final class ZarrWriteExec extends Bases.ForSparkPlan implements CaseNode {
  private static final long serialVersionUID = 1L;

  private final transient ZarrWrite write;
  private final SparkPlan child;
  private boolean written;

  /** Catalyst copies a node through its public constructor. */
  public ZarrWriteExec(ZarrWrite write, SparkPlan child) {
    this.write = write;
    this.child = child;
  }

  @Override
  public synchronized RDD<InternalRow> doExecute() {
    if (!written) {
      try {
        write.run(session(), () -> child.execute().toJavaRDD());
      } catch (IOException e) {
        throw ExceptionUtils.asRuntimeException(e);
      }
      written = true;
    }
    return sparkContext().emptyRDD(ClassTag.apply(InternalRow.class));
  }

  @Override
  public Seq<Attribute> output() {
    return Scala.seq(List.of());
  }

  @Override
  protected SparkPlan withChildren(Seq<SparkPlan> children) {
    return new ZarrWriteExec(write, children.head());
  }

  @Override
  public List<Object> fields() {
    return List.of(write, child);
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
