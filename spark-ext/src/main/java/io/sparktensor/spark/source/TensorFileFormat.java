package io.sparktensor.spark.source;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.catalyst.version.Bases;
import io.sparktensor.spark.catalyst.version.SparkVersion;
import io.sparktensor.spark.settings.TaskSettings;
import io.sparktensor.spark.sink.TensorSink;
import java.io.IOException;
import java.util.List;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.Job;
import org.apache.spark.SerializableWritable;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.datasources.OutputWriterFactory;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.sources.DataSourceRegister;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import scala.Function1;
import scala.Option;
import scala.collection.Iterator;
import scala.collection.immutable.Map;

/**
 * {@code format("tensor")}. The first file gives the columns; Spark lists, splits and packs the
 * files.
 */
public final class TensorFileFormat extends Bases.ForFileFormat implements DataSourceRegister {
  @Override
  public String shortName() {
    return "tensor";
  }

  @Override
  protected Option<StructType> schema(
      SparkSession session, Map<String, String> options, List<FileStatus> files) {
    boolean lenient = ReadOptions.of(options).ignoreCorruptFiles();
    List<FileStatus> sorted = files.stream().sorted().toList();
    for (FileStatus file : sorted) {
      // Spark gives no task a file without bytes, so this is the only chance to refuse one.
      if (file.getLen() == 0 && !lenient) {
        throw FileKind.unknown("it is empty").in(file.getPath().toString());
      }
    }
    Configuration conf = session.sessionState().newHadoopConfWithOptions(options);
    for (FileStatus file : sorted) {
      try {
        return Option.apply(FileKind.schema(session, file, conf));
      } catch (TensorException | IOException e) {
        if (!lenient) {
          throw ExceptionUtils.asRuntimeException(e);
        }
      }
    }
    return files.isEmpty() ? Option.empty() : Option.apply(ArrayColumn.SCHEMA);
  }

  /**
   * Spark asks this before it reads or writes a column. The constructor cannot refuse the wrong
   * Spark, because every format is constructed whenever any is looked up.
   */
  @Override
  public boolean supportDataType(DataType type) {
    SparkVersion.check();
    return true;
  }

  @Override
  public boolean supportBatch(SparkSession session, StructType schema) {
    return true;
  }

  /** Only a file's bytes tell its format, so each task works out what of it is its own. */
  @Override
  public boolean isSplitable(SparkSession session, Map<String, String> options, Path path) {
    return true;
  }

  @Override
  protected Function1<PartitionedFile, Iterator<InternalRow>> reader(
      SparkSession session,
      StructType dataSchema,
      StructType partitionSchema,
      StructType requiredSchema,
      Map<String, String> options,
      Configuration hadoopConf) {
    ParquetSplit.configure(session, hadoopConf);
    return new Scan(
        requiredSchema,
        dataSchema,
        partitionSchema,
        ReadOptions.of(options),
        TaskSettings.of(session.sessionState().conf()),
        JavaSparkContext.fromSparkContext(session.sparkContext())
            .broadcast(new SerializableWritable<>(new HadoopSettings(hadoopConf))));
  }

  /** Spark asks this before an overwrite deletes the old files, and prepares the write after. */
  @Override
  public boolean allowDuplicatedColumnNames() {
    SparkVersion.check();
    TensorSink.checkRunningWrite();
    return false;
  }

  @Override
  public OutputWriterFactory prepareWrite(
      SparkSession session, Job job, Map<String, String> options, StructType schema) {
    return TensorSink.prepare(session, job, options, schema);
  }

  /** Spark compares formats when it reuses an exchange or looks a plan up in its cache. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof TensorFileFormat;
  }

  @Override
  public int hashCode() {
    return shortName().hashCode();
  }

  @Override
  public String toString() {
    return "Tensor";
  }
}
