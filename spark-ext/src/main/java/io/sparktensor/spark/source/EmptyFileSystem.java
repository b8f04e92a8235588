package io.sparktensor.spark.source;

import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSInputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;

/**
 * Has one file, of no bytes. Spark's Parquet reader opens a file even when it is given the footer
 * and the pages, and opening the real one again would cost requests to its store.
 */
final class EmptyFileSystem extends RawLocalFileSystem {
  private static final String SCHEME = "sparktensor-empty";

  /** Returns the file's path, which {@code conf} then knows how to open. */
  static Path file(Configuration conf) {
    conf.setClassLoader(EmptyFileSystem.class.getClassLoader());
    conf.set("fs." + SCHEME + ".impl", EmptyFileSystem.class.getName());
    conf.setBoolean("fs." + SCHEME + ".impl.disable.cache", true);
    return new Path(SCHEME + ":///file");
  }

  @Override
  public FileStatus getFileStatus(Path path) {
    return new FileStatus(0, /* isdir= */ false, 1, 1, 0, path);
  }

  @Override
  public FSDataInputStream open(Path path, int bufferSize) {
    return new FSDataInputStream(
        new FSInputStream() {
          @Override
          public int read() {
            return -1;
          }

          @Override
          public int read(byte[] target, int offset, int length) {
            return -1;
          }

          @Override
          public void seek(long position) {}

          @Override
          public long getPos() {
            return 0;
          }

          @Override
          public boolean seekToNewSource(long position) {
            return false;
          }
        });
  }
}
