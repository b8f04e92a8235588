package io.sparktensor.spark.widerows;

import io.sparktensor.kernels.plan.RecentlyUsed;
import io.sparktensor.spark.shim.Scala;
import java.io.IOException;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.parquet.HadoopReadOptions;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.hadoop.util.HadoopInputFile;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.execution.datasources.FileStatusWithMetadata;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** Estimates how wide a Parquet table's rows are, from the footers of its largest files. */
final class ParquetWidths {
  private static final int SAMPLED_FILES = 4;

  /** By a file's path, length and time: for each leaf's path, its bytes in an average row. */
  private static final Map<List<Object>, Map<List<String>, Long>> LEAVES =
      Collections.synchronizedMap(new RecentlyUsed<>(256));

  private ParquetWidths() {}

  /** Returns the bytes of these columns in a row, within the partitions that pass the filters. */
  static long rowBytes(HadoopFsRelation table, StructType columns, List<Expression> filters) {
    return Scala.list(table.location().listFiles(Scala.seq(filters), Scala.seq(List.of()))).stream()
        .flatMap(folder -> Scala.list(folder.files()).stream())
        .map(FileStatusWithMetadata::fileStatus)
        .sorted(Comparator.comparingLong(FileStatus::getLen).reversed())
        .limit(SAMPLED_FILES)
        .mapToLong(
            file ->
                leaves(table, file).entrySet().stream()
                    .filter(leaf -> isRead(leaf.getKey(), columns))
                    .mapToLong(Map.Entry::getValue)
                    .sum())
        .max()
        .orElse(0);
  }

  private static boolean isRead(List<String> path, StructType columns) {
    for (StructField field : columns.fields()) {
      if (field.name().equalsIgnoreCase(path.get(0))) {
        return path.size() == 1
            || !(field.dataType() instanceof StructType inner)
            || isRead(path.subList(1, path.size()), inner);
      }
    }
    return false;
  }

  /** Each leaf counts as in the row group where it is widest. */
  private static Map<List<String>, Long> leaves(HadoopFsRelation table, FileStatus file) {
    List<Object> key = List.of(file.getPath(), file.getLen(), file.getModificationTime());
    Map<List<String>, Long> known = LEAVES.get(key);
    if (known != null) {
      return known;
    }
    Configuration conf =
        table.sparkSession().sessionState().newHadoopConfWithOptions(table.options());
    Map<List<String>, Long> leaves = new HashMap<>();
    try (ParquetFileReader reader =
        ParquetFileReader.open(
            HadoopInputFile.fromStatus(file, conf),
            HadoopReadOptions.builder(conf, file.getPath()).build())) {
      for (BlockMetaData group : reader.getRowGroups()) {
        for (ColumnChunkMetaData leaf : group.getColumns()) {
          long bytes = leaf.getTotalUncompressedSize() / Math.max(1, group.getRowCount());
          leaves.merge(List.of(leaf.getPath().toArray()), bytes, Math::max);
        }
      }
      LEAVES.put(key, leaves);
    } catch (IOException | RuntimeException e) {
      // The scan itself reports the file, or skips it if the user said so.
    }
    return leaves;
  }
}
