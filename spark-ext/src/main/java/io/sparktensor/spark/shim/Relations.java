package io.sparktensor.spark.shim;

import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;

/** Changes a scan of files, whose other fields differ between Spark's versions. */
public final class Relations {
  private Relations() {}

  /** Makes the one scan in a plan read {@code table}. */
  public static LogicalPlan withTable(LogicalPlan node, HadoopFsRelation table) {
    if (!(node instanceof LogicalRelation)) {
      return node.mapChildren(child -> withTable(child, table));
    }
    return node.makeCopy(
        IntStream.range(0, node.productArity())
            .mapToObj(node::productElement)
            .map(field -> field instanceof HadoopFsRelation ? table : field)
            .toArray());
  }
}
