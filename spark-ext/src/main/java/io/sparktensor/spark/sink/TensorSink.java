package io.sparktensor.spark.sink;

import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.shim.Scala;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.execution.command.CreateDataSourceTableAsSelectCommand;
import org.apache.spark.sql.execution.datasources.InsertIntoHadoopFsRelationCommand;
import org.apache.spark.sql.execution.datasources.OutputWriter;
import org.apache.spark.sql.execution.datasources.OutputWriterFactory;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Map;

/** One write: checked on the driver, then sent to each task to make a writer for each file. */
public final class TensorSink extends OutputWriterFactory {
  private static final long serialVersionUID = 1L;

  private final WriteOptions options;

  /**
   * Each task deserializes its own. A streamed file keeps a record batch in memory, and a task may
   * have many files open, so it streams one at a time.
   */
  private final Semaphore streamPermits = new Semaphore(1);

  private TensorSink(WriteOptions options) {
    this.options = options;
  }

  /** Checks the options and the types of the columns, which exclude the partition columns. */
  public static OutputWriterFactory prepare(
      SparkSession session, Job job, Map<String, String> options, StructType schema) {
    var given = Scala.javaMap(options);
    WriteOptions parsed =
        WriteOptions.of(given, session.sessionState().conf().sessionLocalTimeZone());
    parsed.format().check(schema);
    // A table's options serve its reads too.
    if (!isWritingTable()) {
      parsed.warnOfUnused(given.keySet());
    }
    // A stream's log lists only the files that Spark itself has named.
    if (parsed.format().isImage()
        && isStreamsOwnWrite()
        && !"1".equals(new CaseInsensitiveStringMap(given).get("maxRecordsPerFile"))) {
      throw new TensorException(
          "a stream writes image files only with the option maxRecordsPerFile=1");
    }
    IsolatedCommitter.offerTo(job);
    return new TensorSink(parsed);
  }

  /**
   * Applies the checks of {@link #prepare} to the write that this thread is running. An overwrite
   * deletes the old files before Spark shows a format the options and columns, so they are taken
   * from the query.
   */
  public static void checkRunningWrite() {
    if (running(SQLExecution.EXECUTION_ID_KEY())
        instanceof InsertIntoHadoopFsRelationCommand write) {
      OverwriteCheck.apply(write);
      check(write);
    }
  }

  private static boolean isStreamsOwnWrite() {
    return SparkSession.active().sparkContext().getLocalProperty("sql.streaming.queryId") != null
        && !(running(SQLExecution.EXECUTION_ID_KEY()) instanceof InsertIntoHadoopFsRelationCommand);
  }

  /** Returns a write as it was before the optimiser ran, if this thread is running it. */
  static InsertIntoHadoopFsRelationCommand asAnalyzed(InsertIntoHadoopFsRelationCommand write) {
    return running(SQLExecution.EXECUTION_ID_KEY())
                instanceof InsertIntoHadoopFsRelationCommand analyzed
            && analyzed.outputPath().equals(write.outputPath())
        ? analyzed
        : write;
  }

  private static boolean isWritingTable() {
    return running(SQLExecution.EXECUTION_ROOT_ID_KEY())
            instanceof CreateDataSourceTableAsSelectCommand
        || (running(SQLExecution.EXECUTION_ID_KEY())
                instanceof InsertIntoHadoopFsRelationCommand write
            && write.catalogTable().isDefined());
  }

  /** Returns the query whose id this thread holds under {@code key}. */
  private static @Nullable LogicalPlan running(String key) {
    String id = SparkSession.active().sparkContext().getLocalProperty(key);
    QueryExecution query = id == null ? null : SQLExecution.getQueryExecution(Long.parseLong(id));
    return query == null ? null : query.analyzed();
  }

  /** Applies the checks of {@link #prepare} to a write that has not begun. */
  public static void check(InsertIntoHadoopFsRelationCommand write) {
    List<Attribute> columns = Scala.list(write.outputColumns());
    for (Attribute partition : Scala.list(write.partitionColumns())) {
      columns.removeIf(column -> column.exprId().equals(partition.exprId()));
    }
    WriteOptions.formatOf(Scala.javaMap(write.options()))
        .check(DataTypeUtils.fromAttributes(Scala.seq(columns)));
  }

  @Override
  public String getFileExtension(TaskAttemptContext context) {
    return "." + options.format().extension();
  }

  @Override
  public OutputWriter newInstance(String path, StructType schema, TaskAttemptContext context) {
    OutputFile file;
    try {
      file = new OutputFile(path, context.getConfiguration());
    } catch (IOException e) {
      throw ExceptionUtils.asRuntimeException(e);
    }
    Scope spills = new Scope();
    FileContent content =
        switch (options.format()) {
          case ARROW -> new ArrowContent(schema, options, file, spills, streamPermits);
          case NPY, NPZ, SAFETENSORS -> new ArrayContent(options, schema, file, spills);
          case WEBDATASET -> new ShardContent(schema, options, file);
          case PNG, JPEG, BMP, TIFF -> new ImageContent(schema, options, file);
          case ZARR -> throw new IllegalStateException("a store is not written file by file");
        };
    return new TensorWriter(path, file, content, spills);
  }
}
