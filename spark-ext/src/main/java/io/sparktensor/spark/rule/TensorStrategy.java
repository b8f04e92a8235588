package io.sparktensor.spark.rule;

import io.sparktensor.spark.exec.TensorWriteExec;
import io.sparktensor.spark.exec.ZarrWriteExec;
import io.sparktensor.spark.shim.Internals;
import io.sparktensor.spark.shim.Scala;
import io.sparktensor.spark.sink.OverwriteCheck;
import io.sparktensor.spark.sink.TensorSink;
import io.sparktensor.spark.sink.ZarrWrite;
import io.sparktensor.spark.source.TensorFileFormat;
import io.sparktensor.spark.widerows.WideRows;
import java.util.List;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Window;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SparkStrategy;
import org.apache.spark.sql.execution.command.RunnableCommand;
import org.apache.spark.sql.execution.datasources.InsertIntoHadoopFsRelationCommand;
import org.apache.spark.sql.execution.datasources.WriteFiles;
import org.apache.spark.sql.execution.datasources.WriteFilesExec;
import scala.collection.immutable.Seq;

/** Plans our logical node as our operator. */
public final class TensorStrategy extends SparkStrategy {
  @Override
  public Seq<SparkPlan> apply(LogicalPlan plan) {
    if (plan instanceof InsertIntoHadoopFsRelationCommand write) {
      return Scala.seq(planWrite(write));
    }
    if (plan instanceof RunnableCommand) {
      ZarrWrite.refuseAsTable(plan);
    }
    if (plan instanceof WriteFiles write && write.fileFormat() instanceof TensorFileFormat) {
      return Scala.seq(
          List.of(
              new TensorWriteExec(
                  new WriteFilesExec(
                      planLater(write.child()),
                      write.fileFormat(),
                      write.partitionColumns(),
                      write.bucketSpec(),
                      write.options(),
                      write.staticPartitions()))));
    }
    if (plan instanceof NearestJoin join) {
      return Scala.seq(List.of(join.operator(this::planLater)));
    }
    if (plan instanceof Window window) {
      return Scala.seq(WideRows.planWindow(window));
    }
    return Scala.seq(
        plan instanceof TensorProject project
            ? List.of(project.operator(planLater(project.child())))
            : List.of());
  }

  /** Checks any write, and leaves all but that of a Zarr store to Spark. */
  private List<SparkPlan> planWrite(InsertIntoHadoopFsRelationCommand write) {
    OverwriteCheck.apply(write);
    if (!(write.fileFormat() instanceof TensorFileFormat)) {
      return List.of();
    }
    if (ZarrWrite.isZarr(write)) {
      LogicalPlan rows = write.query() instanceof WriteFiles files ? files.child() : write.query();
      return List.of(new ZarrWriteExec(new ZarrWrite(write), planLater(rows)));
    }
    if (!Internals.ASKS_BEFORE_OVERWRITE) {
      TensorSink.check(write);
    }
    return List.of();
  }
}
