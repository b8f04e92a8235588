package io.sparktensor.spark.sink;

import io.sparktensor.gpu.memory.Scope;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.commons.io.IOUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.datasources.OutputWriter;
import org.apache.spark.util.TaskFailureListener;

/** Writes one file at the path of the task's attempt. Spark commits or discards it. */
final class TensorWriter extends OutputWriter {
  private final String path;
  private final OutputFile file;
  private final FileContent content;
  private final Scope spills;
  private final AtomicBoolean taskFailed = watchTask();
  private boolean closed;

  /** Takes {@code content} and {@code spills}. */
  TensorWriter(String path, OutputFile file, FileContent content, Scope spills) {
    this.path = path;
    this.file = file;
    this.content = content;
    this.spills = spills;
  }

  /**
   * Spark 3.5.0 has no {@code isFailed}. The task keeps the flag to its end, but not the writer.
   */
  private static AtomicBoolean watchTask() {
    AtomicBoolean failed = new AtomicBoolean();
    TaskFailureListener listener = (task, failure) -> failed.set(true);
    TaskContext.get().addTaskFailureListener(listener);
    return failed;
  }

  @Override
  public String path() {
    return path;
  }

  @Override
  public void write(InternalRow row) {
    try {
      content.add(row);
    } catch (IOException e) {
      throw ExceptionUtils.asRuntimeException(e);
    }
  }

  /** Spark also closes the writer of a task that has failed; that one leaves no file. */
  @Override
  public void close() {
    if (closed) {
      return;
    }
    closed = true;
    boolean written = false;
    try (spills;
        content) {
      if (!taskFailed.get()) {
        content.finish();
        file.finish();
        written = true;
      }
    } catch (IOException e) {
      throw ExceptionUtils.asRuntimeException(e);
    } finally {
      if (!written) {
        // Quietly, or Spark would not close the task's other writers. It discards the attempt.
        IOUtils.closeQuietly(file::delete);
      }
    }
  }
}
