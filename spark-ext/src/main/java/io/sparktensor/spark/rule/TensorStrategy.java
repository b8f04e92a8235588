package io.sparktensor.spark.rule;

import io.sparktensor.spark.exec.TensorExec;
import io.sparktensor.spark.exec.TensorPartialsExec;
import io.sparktensor.spark.shim.Internals;
import io.sparktensor.spark.shim.Scala;
import io.sparktensor.spark.sink.TensorSink;
import io.sparktensor.spark.source.TensorFileFormat;
import io.sparktensor.spark.widerows.WideRows;
import java.util.List;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Window;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SparkStrategy;
import org.apache.spark.sql.execution.datasources.InsertIntoHadoopFsRelationCommand;
import scala.Option;
import scala.collection.immutable.Seq;

/** Plans our logical nodes as our operators. */
public final class TensorStrategy extends SparkStrategy {
  @Override
  public Seq<SparkPlan> apply(LogicalPlan plan) {
    if (!Internals.ASKS_BEFORE_OVERWRITE
        && plan instanceof InsertIntoHadoopFsRelationCommand write
        && write.fileFormat() instanceof TensorFileFormat) {
      TensorSink.check(write);
    }
    if (plan instanceof Window window) {
      return Scala.seq(WideRows.planWindow(window));
    }
    if (plan instanceof TensorPartials partials) {
      return Scala.seq(
          List.of(
              new TensorPartialsExec(
                  partials.columns(),
                  partials.aggregates(),
                  partials.states(),
                  partials.grouping(),
                  Option.empty(),
                  planLater(partials.child()))));
    }
    return Scala.seq(
        plan instanceof TensorProject project
            ? List.of(new TensorExec(project.columns(), Option.empty(), planLater(project.child())))
            : List.of());
  }
}
