package io.sparktensor.spark.source;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.catalyst.version.Signatures;
import java.io.Closeable;
import java.io.IOException;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapred.FileSplit;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.task.TaskAttemptContextImpl;
import org.apache.parquet.hadoop.ParquetInputFormat;
import org.apache.parquet.hadoop.metadata.FileMetaData;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.catalyst.util.RebaseDateTime.RebaseSpec;
import org.apache.spark.sql.execution.datasources.DataSourceUtils;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.execution.datasources.parquet.ParquetReadSupport;
import org.apache.spark.sql.execution.datasources.parquet.VectorizedParquetRecordReader;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;

/** The columns of a Parquet split that are not tensors, which Spark's own reader decodes. */
final class ParquetOthers implements Closeable {
  private final VectorizedParquetRecordReader reader;
  private int position;

  /** Decodes at most {@code capacity} rows at once. */
  ParquetOthers(FileMetaData file, Configuration conf, int capacity) {
    Map<String, String> metadata = file.getKeyValueMetaData();
    RebaseSpec dates =
        DataSourceUtils.datetimeRebaseSpec(
            metadata::get,
            rebaseMode(conf, "datetimeRebaseMode", SQLConf.PARQUET_REBASE_MODE_IN_READ().key()));
    RebaseSpec int96 =
        DataSourceUtils.int96RebaseSpec(
            metadata::get,
            rebaseMode(conf, "int96RebaseMode", SQLConf.PARQUET_INT96_REBASE_MODE_IN_READ().key()));
    boolean converts =
        conf.getBoolean(SQLConf.PARQUET_INT96_TIMESTAMP_CONVERSION().key(), false)
            && !String.valueOf(file.getCreatedBy()).startsWith("parquet-mr");
    ZoneId zone = DateTimeUtils.getZoneId(conf.get(SQLConf.SESSION_LOCAL_TIMEZONE().key()));
    reader =
        new VectorizedParquetRecordReader(
            converts ? zone : null,
            dates.mode().toString(),
            dates.timeZone(),
            int96.mode().toString(),
            int96.timeZone(),
            false,
            capacity);
  }

  private static String rebaseMode(Configuration conf, String option, String setting) {
    return conf.get(option, conf.get(setting)).toUpperCase(Locale.ROOT);
  }

  /** Adds the settings that Spark's reader needs; the session has added those that were set. */
  static void configure(SQLConf settings, Configuration conf) {
    Stream.of(
            SQLConf.SESSION_LOCAL_TIMEZONE(),
            SQLConf.CASE_SENSITIVE(),
            SQLConf.NESTED_SCHEMA_PRUNING_ENABLED(),
            SQLConf.PARQUET_BINARY_AS_STRING(),
            SQLConf.PARQUET_INT96_AS_TIMESTAMP(),
            SQLConf.PARQUET_INT96_TIMESTAMP_CONVERSION(),
            SQLConf.PARQUET_INFER_TIMESTAMP_NTZ_ENABLED(),
            SQLConf.LEGACY_PARQUET_NANOS_AS_LONG(),
            SQLConf.PARQUET_REBASE_MODE_IN_READ(),
            SQLConf.PARQUET_INT96_REBASE_MODE_IN_READ(),
            SQLConf.PARQUET_VECTORIZED_READER_BATCH_SIZE())
        .forEach(entry -> conf.set(entry.key(), String.valueOf((Object) settings.getConf(entry))));
  }

  /** Opens the file, to read {@code columns} from the row groups that {@code footer} lists. */
  void open(PartitionedFile split, ParquetMetadata footer, StructType columns, Configuration shared)
      throws IOException {
    Configuration conf = new Configuration(shared);
    conf.set(ParquetInputFormat.READ_SUPPORT_CLASS, ParquetReadSupport.class.getName());
    conf.set(ParquetReadSupport.SPARK_ROW_REQUESTED_SCHEMA(), columns.json());
    try {
      Signatures.open(
          reader,
          new FileSplit(split.toPath(), split.start(), split.length(), new String[0]),
          new TaskAttemptContextImpl(conf, new TaskAttemptID()),
          footer);
    } catch (InterruptedException e) {
      throw ExceptionUtils.asRuntimeException(e);
    }
  }

  /** Returns how many decoded rows wait, at least one, and none beyond the row group's end. */
  int available() throws IOException {
    if (position == reader.resultBatch().numRows()) {
      position = 0;
      if (!reader.nextBatch()) {
        throw new TensorException("the row groups hold fewer rows than the footer claims");
      }
    }
    return reader.resultBatch().numRows() - position;
  }

  /** Returns each column's next rows, which are good until {@link #available} is called. */
  List<ColumnVector> take(int rows) {
    List<ColumnVector> vectors = new ArrayList<>();
    for (int ordinal = 0; ordinal < reader.resultBatch().numCols(); ordinal++) {
      vectors.add(new ParquetWindow(reader.resultBatch().column(ordinal), position, rows));
    }
    position += rows;
    return vectors;
  }

  @Override
  public void close() throws IOException {
    reader.close();
  }
}
