package io.sparktensor.spark.sink;

import io.sparktensor.spark.format.write.ZarrEncoding;
import io.sparktensor.spark.shim.Scala;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.errors.QueryCompilationErrors;
import org.apache.spark.sql.execution.datasources.InsertIntoHadoopFsRelationCommand;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/**
 * Refuses to overwrite, in any format, a Zarr store that the same query reads, or a folder above or
 * inside it. Spark's own check knows only the files that Spark has listed.
 */
public final class OverwriteCheck {
  private OverwriteCheck() {}

  public static void apply(InsertIntoHadoopFsRelationCommand write) {
    if (write.mode() == SaveMode.Overwrite) {
      // In an optimised plan a cache may stand for the store, which a lost block would read again.
      check(TensorSink.asAnalyzed(write).query(), write.outputPath());
    }
  }

  private static void check(LogicalPlan plan, Path output) {
    LogicalPlan node = plan instanceof DataSourceV2ScanRelation scan ? scan.relation() : plan;
    if (node instanceof DataSourceV2Relation read
        && read.table().getClass().getName().startsWith("io.sparktensor.")) {
      for (Path input : paths(read.options())) {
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

  private static List<Path> paths(CaseInsensitiveStringMap options) {
    Configuration hadoop =
        SparkSession.active()
            .sessionState()
            .newHadoopConfWithOptions(Scala.map(options.asCaseSensitiveMap()));
    try {
      List<String> given = new ArrayList<>();
      Collections.addAll(
          given, ZarrEncoding.JSON.readValue(options.getOrDefault("paths", "[]"), String[].class));
      if (options.containsKey("path")) {
        given.add(options.get("path"));
      }
      List<Path> paths = new ArrayList<>();
      for (String text : given) {
        Path pattern = new Path(text);
        FileStatus[] matches = pattern.getFileSystem(hadoop).globStatus(pattern);
        for (int i = 0; matches != null && i < matches.length; i++) {
          paths.add(matches[i].getPath());
        }
      }
      return paths;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
