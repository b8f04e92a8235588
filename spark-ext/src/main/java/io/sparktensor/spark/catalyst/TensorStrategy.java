package io.sparktensor.spark.catalyst;

import io.sparktensor.spark.catalyst.interop.Scala;
import io.sparktensor.spark.catalyst.plan.TensorPartials;
import io.sparktensor.spark.catalyst.plan.TensorProject;
import io.sparktensor.spark.catalyst.version.Internals;
import io.sparktensor.spark.column.TensorSchema;
import io.sparktensor.spark.sink.TensorSink;
import io.sparktensor.spark.source.TensorFileFormat;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Window;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SparkPlanner;
import org.apache.spark.sql.execution.SparkStrategy;
import org.apache.spark.sql.execution.datasources.InsertIntoHadoopFsRelationCommand;
import org.apache.spark.sql.execution.window.WindowExec;
import scala.Option;
import scala.collection.immutable.Seq;

/** Plans our logical nodes as our operators. */
final class TensorStrategy extends SparkStrategy {
  @Override
  public Seq<SparkPlan> apply(LogicalPlan plan) {
    if (!Internals.ASKS_BEFORE_OVERWRITE
        && plan instanceof InsertIntoHadoopFsRelationCommand write
        && write.fileFormat() instanceof TensorFileFormat) {
      TensorSink.check(write);
    }
    if (plan instanceof Window window
        && window.child().schema().existsRecursively(TensorSchema::isReadable)) {
      SparkPlanner planner = SparkSession.active().sessionState().planner();
      return Scala.seq(
          Scala.list(planner.Window().apply(plan)).stream()
              .map(
                  planned ->
                      planned instanceof WindowExec own ? WindowInputExec.below(own) : planned)
              .toList());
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
