package io.sparktensor.spark.source;

import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.hadoop.metadata.FileMetaData;
import org.apache.spark.internal.config.ConfigEntry;
import org.apache.spark.sql.catalyst.util.RebaseDateTime.RebaseSpec;
import org.apache.spark.sql.execution.datasources.DataSourceUtils;
import org.apache.spark.sql.internal.SQLConf;

/** Spark's settings for Parquet, which reach the tasks in the Hadoop configuration. */
final class ParquetSettings {
  /** The options of Spark's Parquet source that stand in for a setting. */
  static final Map<String, ConfigEntry<?>> OPTIONS =
      Map.of(
          "datetimeRebaseMode", SQLConf.PARQUET_REBASE_MODE_IN_READ(),
          "int96RebaseMode", SQLConf.PARQUET_INT96_REBASE_MODE_IN_READ(),
          "mergeSchema", SQLConf.PARQUET_SCHEMA_MERGING_ENABLED());

  private ParquetSettings() {}

  /** Adds the settings that are needed; the session has added only those that were set. */
  static void configure(SQLConf settings, Map<String, String> options, Configuration conf) {
    Stream.of(
            SQLConf.SESSION_LOCAL_TIMEZONE(),
            SQLConf.CASE_SENSITIVE(),
            SQLConf.NESTED_SCHEMA_PRUNING_ENABLED(),
            SQLConf.PARQUET_BINARY_AS_STRING(),
            SQLConf.PARQUET_INT96_AS_TIMESTAMP(),
            SQLConf.PARQUET_INT96_TIMESTAMP_CONVERSION(),
            SQLConf.PARQUET_INFER_TIMESTAMP_NTZ_ENABLED(),
            SQLConf.LEGACY_PARQUET_NANOS_AS_LONG(),
            SQLConf.PARQUET_VECTORIZED_READER_BATCH_SIZE(),
            SQLConf.PARQUET_FILTER_PUSHDOWN_ENABLED(),
            SQLConf.PARQUET_FILTER_PUSHDOWN_DATE_ENABLED(),
            SQLConf.PARQUET_FILTER_PUSHDOWN_TIMESTAMP_ENABLED(),
            SQLConf.PARQUET_FILTER_PUSHDOWN_DECIMAL_ENABLED(),
            SQLConf.PARQUET_FILTER_PUSHDOWN_STRING_PREDICATE_ENABLED(),
            SQLConf.PARQUET_FILTER_PUSHDOWN_INFILTERTHRESHOLD())
        .forEach(entry -> conf.set(entry.key(), text(settings, entry)));
    OPTIONS.forEach(
        (option, entry) ->
            conf.set(entry.key(), options.getOrDefault(option, text(settings, entry)).strip()));
  }

  private static String text(SQLConf settings, ConfigEntry<?> entry) {
    return String.valueOf((Object) settings.getConf(entry));
  }

  static boolean isOn(Configuration conf, ConfigEntry<?> setting) {
    return conf.getBoolean(setting.key(), false);
  }

  static RebaseSpec datetimeRebase(FileMetaData file, Configuration conf) {
    return DataSourceUtils.datetimeRebaseSpec(
        file.getKeyValueMetaData()::get, mode(conf, SQLConf.PARQUET_REBASE_MODE_IN_READ()));
  }

  static RebaseSpec int96Rebase(FileMetaData file, Configuration conf) {
    return DataSourceUtils.int96RebaseSpec(
        file.getKeyValueMetaData()::get, mode(conf, SQLConf.PARQUET_INT96_REBASE_MODE_IN_READ()));
  }

  private static String mode(Configuration conf, ConfigEntry<?> setting) {
    return conf.get(setting.key()).toUpperCase(Locale.ROOT);
  }

  static boolean isFromParquetMr(FileMetaData file) {
    return String.valueOf(file.getCreatedBy()).startsWith("parquet-mr");
  }
}
