package io.sparktensor.spark.sink;

import io.sparktensor.spark.shim.Scala;
import java.util.List;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.errors.QueryCompilationErrors;
import org.apache.spark.sql.execution.datasources.InsertIntoHadoopFsRelationCommand;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;

/**
 * Refuses to overwrite, in any format, a Zarr store that the same query reads, or a folder above or
 * inside it. Spark's own check knows only the files that Spark has listed.
 */
public final class OverwriteCheck {
  /** A table of stores. */
  public interface Stores {
    List<Path> paths();
  }

  private OverwriteCheck() {}

  public static void apply(InsertIntoHadoopFsRelationCommand write) {
    if (write.mode() == SaveMode.Overwrite) {
      // In an optimised plan a cache may stand for the store, which a lost block would read again.
      check(TensorSink.asAnalyzed(write).query(), write.outputPath());
    }
  }

  private static void check(LogicalPlan plan, Path output) {
    LogicalPlan node = plan instanceof DataSourceV2ScanRelation scan ? scan.relation() : plan;
    if (node instanceof DataSourceV2Relation read && read.table() instanceof Stores stores) {
      for (Path input : stores.paths()) {
        if (contains(input, output) || contains(output, input)) {
          throw ExceptionUtils.asRuntimeException(
              QueryCompilationErrors.cannotOverwritePathBeingReadFromError(output.toString()));
        }
      }
    }
    Scala.list(plan.children()).forEach(child -> check(child, output));
    Scala.list(plan.subqueries()).forEach(subquery -> check(subquery, output));
  }

  private static boolean contains(Path folder, Path path) {
    return (path + "/").startsWith(StringUtils.stripEnd(folder.toString(), "/") + "/");
  }
}
