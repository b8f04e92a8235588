package io.sparktensor.spark.source;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.ByteSource;
import io.sparktensor.spark.format.ChannelSource;
import java.io.EOFException;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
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
      return new TaskFile(new Remote(path.getFileSystem(conf).open(path), size), null);
    }
    // Hadoop's stream would copy every byte through the heap.
    FileInputStream stream = new FileInputStream(path.toUri().getPath());
    return new TaskFile(
        new ChannelSource(stream.getChannel(), size),
        FileSystem.getStatistics("file", RawLocalFileSystem.class));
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
    TaskContext task = TaskContext.get();
    if (task != null) {
      task.killTaskIfInterrupted();
    }
    if (statistics != null) {
      statistics.incrementBytesRead(target.remaining());
    }
    file.read(position, target);
  }

  @Override
  public void close() throws IOException {
    file.close();
  }

  /**
   * A file of any Hadoop file system. It seeks, since a positioned read is a request to a store.
   */
  private static final class Remote implements ByteSource {
    private static final int CHUNK_BYTES = 1 << 18;

    private final FSDataInputStream stream;
    private final long size;
    private final byte[] chunk;

    Remote(FSDataInputStream stream, long size) {
      this.stream = stream;
      this.size = size;
      this.chunk = new byte[(int) Math.max(1, Math.min(CHUNK_BYTES, size))];
    }

    @Override
    public long size() {
      return size;
    }

    @Override
    public long shortestRead() {
      return 1 << 16;
    }

    @Override
    public void read(long position, ByteBuffer target) throws IOException {
      try {
        if (target.hasRemaining() && stream.getPos() != position) {
          stream.seek(position);
        }
        while (target.hasRemaining()) {
          int count = Math.min(chunk.length, target.remaining());
          stream.readFully(chunk, 0, count);
          target.put(chunk, 0, count);
        }
      } catch (EOFException e) {
        throw new TensorException(
            "the file ends before the %s bytes that it was listed with".formatted(size), e);
      }
    }

    @Override
    public void close() throws IOException {
      stream.close();
    }
  }
}
