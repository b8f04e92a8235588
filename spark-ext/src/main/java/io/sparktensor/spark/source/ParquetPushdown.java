package io.sparktensor.spark.source;

import static io.sparktensor.spark.source.ParquetSettings.isOn;

import io.sparktensor.spark.format.parquet.ParquetFile;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.column.statistics.DoubleStatistics;
import org.apache.parquet.column.statistics.FloatStatistics;
import org.apache.parquet.column.statistics.LongStatistics;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.filter2.predicate.FilterPredicate;
import org.apache.parquet.filter2.predicate.LogicalInverseRewriter;
import org.apache.parquet.filter2.statisticslevel.StatisticsFilter;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.hadoop.metadata.FileMetaData;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFilters;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.sources.Filter;
import scala.Option;

/** Leaves out the row groups whose statistics show that no row passes a query's filters. */
final class ParquetPushdown {
  private ParquetPushdown() {}

  static List<BlockMetaData> rowGroups(ParquetFile file, List<Filter> filters, Configuration conf) {
    List<BlockMetaData> groups = file.footer().getBlocks();
    if (filters.isEmpty() || !isOn(conf, SQLConf.PARQUET_FILTER_PUSHDOWN_ENABLED())) {
      return groups;
    }
    FileMetaData metadata = file.footer().getFileMetaData();
    List<Type> comparable =
        file.schema().getFields().stream()
            .filter(column -> file.isPlain(column.getName()))
            .toList();
    ParquetFilters converter =
        new ParquetFilters(
            new MessageType("comparable", comparable),
            isOn(conf, SQLConf.PARQUET_FILTER_PUSHDOWN_DATE_ENABLED()),
            isOn(conf, SQLConf.PARQUET_FILTER_PUSHDOWN_TIMESTAMP_ENABLED()),
            isOn(conf, SQLConf.PARQUET_FILTER_PUSHDOWN_DECIMAL_ENABLED()),
            isOn(conf, SQLConf.PARQUET_FILTER_PUSHDOWN_STRING_PREDICATE_ENABLED()),
            conf.getInt(SQLConf.PARQUET_FILTER_PUSHDOWN_INFILTERTHRESHOLD().key(), 0),
            isOn(conf, SQLConf.CASE_SENSITIVE()),
            ParquetSettings.datetimeRebase(metadata, conf));
    List<FilterPredicate> predicates =
        filters.stream()
            .map(converter::createFilter)
            .filter(Option::isDefined)
            .map(predicate -> LogicalInverseRewriter.rewrite(predicate.get()))
            .toList();
    if (!ParquetSettings.isFromParquetMr(metadata)) {
      groups.forEach(group -> group.getColumns().forEach(ParquetPushdown::allowForNaN));
    }
    groups.forEach(group -> group.getColumns().forEach(ParquetPushdown::allowForRounding));
    return groups.stream()
        .filter(
            group ->
                predicates.stream()
                    .noneMatch(
                        predicate -> StatisticsFilter.canDrop(predicate, group.getColumns())))
        .toList();
  }

  /**
   * In SQL a NaN is greater than any number. parquet-mr keeps no bounds for a chunk that has one,
   * but other writers give the bounds of the rest.
   */
  private static void allowForNaN(ColumnChunkMetaData chunk) {
    Statistics<?> statistics = chunk.getStatistics();
    if (statistics instanceof FloatStatistics floats && floats.hasNonNullValue()) {
      floats.setMinMax(floats.getMin(), Float.NaN);
    } else if (statistics instanceof DoubleStatistics doubles && doubles.hasNonNullValue()) {
      doubles.setMinMax(doubles.getMin(), Double.NaN);
    }
  }

  /** For a column of milliseconds, Spark rounds the filter's own timestamp down to one. */
  private static void allowForRounding(ColumnChunkMetaData chunk) {
    if (chunk.getPrimitiveType().getLogicalTypeAnnotation()
            instanceof LogicalTypeAnnotation.TimestampLogicalTypeAnnotation time
        && time.getUnit() == LogicalTypeAnnotation.TimeUnit.MILLIS
        && chunk.getStatistics() instanceof LongStatistics bounds
        && bounds.hasNonNullValue()) {
      bounds.setMinMax(Math.min(bounds.getMin(), bounds.getMin() - 1), bounds.getMax());
    }
  }
}
