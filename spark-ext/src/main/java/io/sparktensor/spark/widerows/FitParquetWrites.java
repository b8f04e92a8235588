package io.sparktensor.spark.widerows;

import io.sparktensor.spark.row.TensorSchema;
import io.sparktensor.spark.shim.Scala;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.datasources.InsertIntoHadoopFsRelationCommand;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * Gives a Parquet write that holds tensors the options which bound its memory. No setting can do
 * this: one of the options names the column, and would cost every table its statistics otherwise.
 */
final class FitParquetWrites {
  private static final String FEWEST_ROWS_BETWEEN_CHECKS = "parquet.page.size.row.check.min";
  private static final String MOST_ROWS_BETWEEN_CHECKS = "parquet.page.size.row.check.max";
  private static final String ROW_GROUP_BYTES = "parquet.block.size";
  private static final String STATISTICS = "parquet.column.statistics.enabled";

  private FitParquetWrites() {}

  static LogicalPlan apply(LogicalPlan plan) {
    if (!(plan instanceof InsertIntoHadoopFsRelationCommand write)
        || !(write.fileFormat() instanceof ParquetFileFormat)) {
      return plan;
    }
    List<List<String>> paths = new ArrayList<>();
    for (Attribute column : Scala.list(write.outputColumns())) {
      findData(column.dataType(), List.of(column.name()), paths);
    }
    if (paths.isEmpty()) {
      return plan;
    }
    Configuration given =
        SparkSession.active().sessionState().newHadoopConfWithOptions(write.options());
    Map<String, String> options = missingOptions(paths, given);
    return options.isEmpty() ? plan : withOptions(write, options);
  }

  /** Adds the path, as Parquet names it, of each tensor's bytes within a type. */
  private static void findData(DataType type, List<String> path, List<List<String>> found) {
    if (TensorSchema.isReadable(type)) {
      found.add(below(path, TensorSchema.DATA));
    } else if (type instanceof StructType struct) {
      for (StructField field : struct.fields()) {
        findData(field.dataType(), below(path, field.name()), found);
      }
    } else if (type instanceof ArrayType array) {
      findData(array.elementType(), below(path, "list", "element"), found);
    } else if (type instanceof MapType map) {
      findData(map.valueType(), below(path, "key_value", "value"), found);
    }
  }

  private static List<String> below(List<String> path, String... names) {
    List<String> longer = new ArrayList<>(path);
    longer.addAll(List.of(names));
    return longer;
  }

  private static Map<String, String> missingOptions(List<List<String>> paths, Configuration given) {
    Map<String, String> options = new HashMap<>();
    // The writer first looks at its size after 100 rows, and then guesses when to look again from
    // the rows so far. A NULL or a small tensor makes that guess 10,000 rows.
    if (given.get(FEWEST_ROWS_BETWEEN_CHECKS) == null
        && given.get(MOST_ROWS_BETWEEN_CHECKS) == null) {
      options.put(FEWEST_ROWS_BETWEEN_CHECKS, "1");
      options.put(MOST_ROWS_BETWEEN_CHECKS, "1");
    }
    // It also keeps each row group's least and greatest value, whole, until the file is closed.
    if (given.get(STATISTICS) == null) {
      for (List<String> path : paths) {
        boolean canBeNamed = path.stream().noneMatch(name -> name.contains("."));
        options.put(canBeNamed ? STATISTICS + "#" + String.join(".", path) : STATISTICS, "false");
      }
    }
    // Spark's reader holds a whole row group in the heap.
    options.put(ROW_GROUP_BYTES, String.valueOf(32 << 20));
    options.keySet().removeIf(key -> given.get(key) != null);
    return options;
  }

  private static LogicalPlan withOptions(
      InsertIntoHadoopFsRelationCommand write, Map<String, String> added) {
    // A table's own map would put the added keys, and so the columns' names, in lower case.
    Map<String, String> all = new HashMap<>(Scala.javaMap(write.options()));
    all.putAll(added);
    return write.copy(
        write.outputPath(),
        write.staticPartitions(),
        write.ifPartitionNotExists(),
        write.partitionColumns(),
        write.bucketSpec(),
        write.fileFormat(),
        Scala.map(all),
        write.query(),
        write.mode(),
        write.catalogTable(),
        write.fileIndex(),
        write.outputColumnNames());
  }
}
