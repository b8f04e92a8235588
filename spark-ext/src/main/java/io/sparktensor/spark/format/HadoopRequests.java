package io.sparktensor.spark.format;

import io.sparktensor.gpu.memory.Scope;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.Semaphore;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.util.functional.FutureIO;
import org.jspecify.annotations.Nullable;

/**
 * The two requests by which an object store gives a file's bytes: for a range, and for a stream of
 * everything from a position on. Columns that lie far apart each keep a stream of their own.
 */
final class HadoopRequests implements Closeable {
  private static final int MAX_STREAMS = 8;

  /**
   * Bounds the streams of this process beyond each file's first. A stream holds a connection, S3A's
   * pool may have only 96, and tasks that each hold some could wait for one another.
   */
  private static final Semaphore EXTRA_STREAMS = new Semaphore(24);

  private final FileSystem system;
  private final Path path;
  private final long size;

  /** The one used last comes last. */
  private final Deque<FSDataInputStream> streams = new ArrayDeque<>();

  private int permits;
  private @Nullable FSDataInputStream ranges;

  HadoopRequests(FileSystem system, Path path, long size) {
    this.system = system;
    this.path = path;
    this.size = size;
  }

  byte[] range(long start, int length) throws IOException {
    if (ranges == null) {
      ranges = open("random");
    }
    byte[] bytes = new byte[length];
    ranges.readFully(start, bytes);
    return bytes;
  }

  /** Lends a new stream, which may take the place of the one that has been idle longest. */
  FSDataInputStream stream(long start) throws IOException {
    if (streams.size() > permits) {
      if (streams.size() < MAX_STREAMS && EXTRA_STREAMS.tryAcquire()) {
        permits++;
      } else {
        streams.removeFirst().close();
      }
    }
    FSDataInputStream stream = open("sequential");
    streams.addLast(stream);
    stream.seek(start);
    return stream;
  }

  /** Lends the nearest open stream that stands from {@code first} to {@code last}, if one does. */
  @Nullable FSDataInputStream streamBetween(long first, long last) throws IOException {
    FSDataInputStream nearest = null;
    long reached = first;
    for (FSDataInputStream stream : streams) {
      if (stream.getPos() >= reached && stream.getPos() <= last) {
        nearest = stream;
        reached = stream.getPos();
      }
    }
    if (nearest != null) {
      streams.remove(nearest);
      streams.addLast(nearest);
    }
    return nearest;
  }

  private FSDataInputStream open(String policy) throws IOException {
    return FutureIO.awaitFuture(
        system
            .openFile(path)
            .opt("fs.option.openfile.read.policy", policy)
            // The policy's name before Hadoop 3.3.5.
            .opt("fs.s3a.experimental.input.fadvise", policy)
            // This saves the request that asks for the size.
            .opt("fs.option.openfile.length", Long.toString(size))
            .build());
  }

  @Override
  public void close() {
    try (Scope scope = new Scope()) {
      streams.forEach(scope::own);
      if (ranges != null) {
        scope.own(ranges);
      }
    } finally {
      EXTRA_STREAMS.release(permits);
      permits = 0;
    }
  }
}
