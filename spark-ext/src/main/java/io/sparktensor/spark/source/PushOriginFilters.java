package io.sparktensor.spark.source;

import io.sparktensor.spark.expression.Expressions;
import io.sparktensor.spark.shim.Relations;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** Hands a scan of tiles the conditions above it. Spark gives a format none on an array column. */
public final class PushOriginFilters {
  private PushOriginFilters() {}

  /** Leaves the subqueries to calls of their own. */
  public static LogicalPlan apply(LogicalPlan plan) {
    if (!(plan instanceof Filter filter
        && filter.child() instanceof LogicalRelation scan
        && scan.relation() instanceof HadoopFsRelation table
        && table.fileFormat() instanceof TensorFileFormat format
        && format.filter().equals(RowFilter.And.ALL)
        && table.options().contains("tile"))) {
      return plan.mapChildren(PushOriginFilters::apply);
    }
    List<String> partitions = List.of(table.partitionSchema().fieldNames());
    StructField[] own =
        Arrays.stream(table.dataSchema().fields())
            .filter(field -> partitions.stream().noneMatch(field.name()::equalsIgnoreCase))
            .toArray(StructField[]::new);
    RowFilter rows = RowFilters.of(Expressions.terms(filter.condition()), new StructType(own));
    return Relations.withTable(
        plan,
        table.copy(
            table.location(),
            table.partitionSchema(),
            table.dataSchema(),
            table.bucketSpec(),
            format.withFilter(rows),
            table.options(),
            table.sparkSession()));
  }
}
