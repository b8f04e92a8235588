package io.sparktensor.spark.sink;

import io.sparktensor.spark.catalyst.interop.Scala;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import org.apache.commons.io.output.CloseShieldOutputStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.datasources.OutputWriter;

/** Writes one file at the path of the task's attempt. Spark commits or discards it. */
final class TensorWriter extends OutputWriter {
  private static final int BUFFER_BYTES = 1 << 18;

  private final String path;
  private final Configuration configuration;
  private final FileContent content;
  private final Spills spills;
  private boolean closed;

  /** Takes {@code spills}. */
  TensorWriter(String path, Configuration configuration, FileContent content, Spills spills) {
    this.path = path;
    this.configuration = configuration;
    this.content = content;
    this.spills = spills;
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
      throw Scala.raise(e);
    }
  }

  /** Spark also closes the writer of a task that has failed; that one writes nothing. */
  @Override
  public void close() {
    if (closed) {
      return;
    }
    closed = true;
    try (spills) {
      if (!TaskContext.get().isFailed()) {
        Path file = new Path(path);
        try (OutputStream output =
            new BufferedOutputStream(
                file.getFileSystem(configuration).create(file, false), BUFFER_BYTES)) {
          content.writeTo(CloseShieldOutputStream.wrap(output));
        }
      }
    } catch (IOException e) {
      throw Scala.raise(e);
    }
  }
}
