package io.sparktensor.spark.source;

import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.gpu.bytes.ChannelSource;
import io.sparktensor.spark.format.HadoopSource;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.spark.TaskContext;
import org.jspecify.annotations.Nullable;

/**
 * A file as a task reads it. It has the size it was listed with, which the splits were cut from,
 * and a read ends a task that has been killed.
 */
final class TaskFile implements ByteSource {
  private final ByteSource file;
  private final FileSystem.@Nullable Statistics statistics;

  private TaskFile(ByteSource file, FileSystem.@Nullable Statistics statistics) {
    this.file = file;
    this.statistics = statistics;
  }

  /** The caller closes the file. */
  @SuppressWarnings("deprecation") // Spark takes a task's input bytes from these statistics.
  static ByteSource open(Path path, long size, Configuration conf) throws IOException {
    if (!"file".equals(path.toUri().getScheme())) {
      return new TaskFile(new HadoopSource(path.getFileSystem(conf), path, size), null);
    }
    // Hadoop's stream would copy every byte through the heap.
    FileInputStream stream = new FileInputStream(path.toUri().getPath());
    return new TaskFile(
        new ChannelSource(stream.getChannel(), size),
        FileSystem.getStatistics("file", RawLocalFileSystem.class));
  }

  static void checkNotKilled() throws InterruptedIOException {
    TaskContext task = TaskContext.get();
    if (task != null && task.isInterrupted()) {
      throw new InterruptedIOException("the task was killed");
    }
  }

  @Override
  public long size() {
    return file.size();
  }

  @Override
  public long shortestRead() {
    return file.shortestRead();
  }

  @Override
  public void read(long position, ByteBuffer target) throws IOException {
    checkNotKilled();
    if (statistics != null) {
      statistics.incrementBytesRead(target.remaining());
    }
    file.read(position, target);
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
