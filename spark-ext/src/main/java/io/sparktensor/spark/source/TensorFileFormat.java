package io.sparktensor.spark.source;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.shim.Bases;
import io.sparktensor.spark.shim.Scala;
import io.sparktensor.spark.shim.SparkVersion;
import io.sparktensor.spark.sink.TensorSink;
import java.io.IOException;
import java.util.List;
import java.util.TreeMap;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.Job;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.util.CaseInsensitiveMap;
import org.apache.spark.sql.execution.datasources.OutputWriterFactory;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.sources.DataSourceRegister;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import scala.Function1;
import scala.Option;
import scala.collection.Iterator;
import scala.collection.immutable.Map;

/**
 * {@link TensorSource} for files. Spark makes one for each read, and lists, splits and packs them.
 */
public final class TensorFileFormat extends Bases.ForFileFormat implements DataSourceRegister {
  private final ReadWarnings warnings;

  /** What {@link PushOriginFilters} found. */
  private final RowFilter filter;

  public TensorFileFormat() {
    this(new ReadWarnings(), RowFilter.And.ALL);
  }

  private TensorFileFormat(ReadWarnings warnings, RowFilter filter) {
    this.warnings = warnings;
    this.filter = filter;
  }

  RowFilter filter() {
    return filter;
  }

  TensorFileFormat withFilter(RowFilter rows) {
    return new TensorFileFormat(warnings, rows);
  }

  @Override
  public String shortName() {
    return "tensor";
  }

  @Override
  protected Option<StructType> schema(
      SparkSession session, Map<String, String> options, List<FileStatus> files) {
    ReadOptions checked = ReadOptions.of(options);
    if (files.isEmpty()) {
      throw noFiles();
    }
    Configuration conf = session.sessionState().newHadoopConfWithOptions(options);
    ParquetSettings.configure(session.sessionState().conf(), inAnyCase(options), conf);
    FileColumns columns;
    try {
      columns = SchemaInference.columns(session, checked, conf, files);
    } catch (IOException e) {
      throw ExceptionUtils.asRuntimeException(e);
    }
    warnings.inferred(inAnyCase(options), columns.kind(), files);
    return Option.apply(
        columns.kind().isTable()
            ? columns.finalSchema()
            : ArrayColumn.schema(
                checked, files, session.sessionState().conf().caseSensitiveAnalysis()));
  }

  /** The error that Spark raises for any source, which programs catch, with the likely cause. */
  private RuntimeException noFiles() {
    TensorException cause =
        new TensorException(
            "no file was found; files in subfolders need the option recursiveFileLookup, and a Zarr store must be a path of load()");
    return ExceptionUtils.asRuntimeException(
        new AnalysisException(
            "UNABLE_TO_INFER_SCHEMA",
            Scala.map(java.util.Map.of("format", "%s (%s)".formatted(this, cause.getMessage()))),
            Option.<Throwable>apply(cause)));
  }

  /** The keys keep the user's spelling, which Spark's own map of any case gives up. */
  static java.util.Map<String, String> inAnyCase(Map<String, String> options) {
    java.util.Map<String, String> copy = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    copy.putAll(
        Scala.javaMap(
            options instanceof CaseInsensitiveMap<String> anyCase
                ? anyCase.originalMap()
                : options));
    return copy;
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
      List<Filter> filters,
      Map<String, String> options,
      Configuration hadoopConf) {
    ReadOptions checked = ReadOptions.of(options);
    warnings.scanned(inAnyCase(options), checked, dataSchema, partitionSchema);
    ParquetSettings.configure(session.sessionState().conf(), inAnyCase(options), hadoopConf);
    return TensorFileScan.of(
        session,
        requiredSchema,
        dataSchema,
        partitionSchema,
        filters,
        new RowFilter.And(List.of(filter, RowFilters.ofSources(filters, dataSchema))),
        checked,
        hadoopConf);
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
    return other instanceof TensorFileFormat format && filter.equals(format.filter);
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
