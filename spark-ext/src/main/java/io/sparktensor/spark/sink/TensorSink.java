package io.sparktensor.spark.sink;

import io.sparktensor.spark.catalyst.interop.Scala;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.execution.datasources.InsertIntoHadoopFsRelationCommand;
import org.apache.spark.sql.execution.datasources.OutputWriter;
import org.apache.spark.sql.execution.datasources.OutputWriterFactory;
import org.apache.spark.sql.types.StructType;
import scala.collection.immutable.Map;

/** One write: checked on the driver, then sent to each task to make a writer for each file. */
public final class TensorSink extends OutputWriterFactory {
  private static final long serialVersionUID = 1L;

  private final OutputFormat format;
  private final String timeZone;

  /**
   * Each task deserializes its own. A streamed file keeps a record batch in memory, and a task may
   * have many files open, so it streams one at a time.
   */
  private final Semaphore streamPermits = new Semaphore(1);

  private TensorSink(OutputFormat format, String timeZone) {
    this.format = format;
    this.timeZone = timeZone;
  }

  /** Checks the options and the types of the columns, which exclude the partition columns. */
  public static OutputWriterFactory prepare(
      SparkSession session, Job job, Map<String, String> options, StructType schema) {
    OutputFormat format = OutputFormat.of(options);
    format.check(schema);
    return new TensorSink(format, session.sessionState().conf().sessionLocalTimeZone());
  }

  /**
   * Applies the checks of {@link #prepare} to the write that this thread is running. An overwrite
   * deletes the old files before Spark shows a format the options and columns, so they are taken
   * from the query.
   */
  public static void checkRunningWrite() {
    String id =
        SparkSession.active().sparkContext().getLocalProperty(SQLExecution.EXECUTION_ID_KEY());
    QueryExecution query = id == null ? null : SQLExecution.getQueryExecution(Long.parseLong(id));
    if (query != null && query.analyzed() instanceof InsertIntoHadoopFsRelationCommand write) {
      check(write);
    }
  }

  /** Applies the checks of {@link #prepare} to a write that has not begun. */
  public static void check(InsertIntoHadoopFsRelationCommand write) {
    List<Attribute> columns = Scala.list(write.outputColumns());
    for (Attribute partition : Scala.list(write.partitionColumns())) {
      columns.removeIf(column -> column.exprId().equals(partition.exprId()));
    }
    OutputFormat.of(write.options()).check(DataTypeUtils.fromAttributes(Scala.seq(columns)));
  }

  @Override
  public String getFileExtension(TaskAttemptContext context) {
    return "." + format;
  }

  @Override
  public OutputWriter newInstance(String path, StructType schema, TaskAttemptContext context) {
    OutputFile file;
    try {
      file = new OutputFile(path, context.getConfiguration());
    } catch (IOException e) {
      throw Scala.raise(e);
    }
    Spills spills = new Spills();
    FileContent content =
        format == OutputFormat.ARROW
            ? new ArrowContent(schema, timeZone, file, spills, streamPermits)
            : new ArrayContent(format, schema, spills);
    return new TensorWriter(path, file, content, spills);
  }
}
