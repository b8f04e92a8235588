package io.sparktensor.spark.testing;

import java.io.EOFException;
import java.io.IOException;
import java.net.URI;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSInputStream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.impl.OpenFileParameters;

/**
 * Local files under the scheme {@code store}, with counts of the requests that Hadoop 3.4's S3A
 * would send to open and read them. Listings are not counted.
 */
public final class CountingStore extends RawLocalFileSystem {
  public static final AtomicInteger REQUESTS = new AtomicInteger();
  public static final AtomicLong BYTES = new AtomicLong();
  public static final AtomicInteger OPEN_STREAMS = new AtomicInteger();

  private static final int READAHEAD = 1 << 16;

  /** What a store has sent by the time that a client drops the connection. */
  private static final int IN_FLIGHT = 1 << 20;

  public static void reset() {
    REQUESTS.set(0);
    BYTES.set(0);
  }

  @Override
  public URI getUri() {
    return URI.create("store:///");
  }

  @Override
  public FSDataInputStream open(Path path, int bufferSize) throws IOException {
    REQUESTS.incrementAndGet();
    return open(path, "default", getFileStatus(path).getLen());
  }

  @Override
  protected CompletableFuture<FSDataInputStream> openFileWithOptions(
      Path path, OpenFileParameters parameters) throws IOException {
    long length = parameters.getOptions().getLong("fs.option.openfile.length", -1);
    if (length < 0 && parameters.getStatus() == null) {
      REQUESTS.incrementAndGet();
    }
    return CompletableFuture.completedFuture(
        open(
            path,
            parameters.getOptions().get("fs.option.openfile.read.policy", "default"),
            length < 0 ? getFileStatus(path).getLen() : length));
  }

  private FSDataInputStream open(Path path, String policy, long length) throws IOException {
    return new FSDataInputStream(new Download(super.open(path, READAHEAD), policy, length));
  }

  private static final class Download extends FSInputStream {
    private final FSDataInputStream file;
    private final long length;
    private final boolean adapts;
    private boolean isRandom;
    private long position;

    /** What is left of the response to the last request. */
    private long received;

    private long end;

    Download(FSDataInputStream file, String policy, long length) {
      this.file = file;
      this.length = length;
      this.isRandom = policy.matches("random|vector|parquet.*");
      this.adapts = !policy.matches("sequential|whole-file");
      OPEN_STREAMS.incrementAndGet();
    }

    @Override
    public int read(byte[] target, int offset, int wanted) throws IOException {
      if (wanted == 0 || position >= length) {
        return wanted == 0 ? 0 : -1;
      }
      if (position < received || position >= Math.min(end, received + READAHEAD)) {
        isRandom |= adapts && position < received;
        abandon();
        REQUESTS.incrementAndGet();
        received = position;
        end = isRandom ? Math.min(length, position + Math.max(READAHEAD, wanted)) : length;
      }
      int count = file.read(position, target, offset, (int) Math.min(wanted, end - position));
      position += Math.max(0, count);
      BYTES.addAndGet(position - received);
      received = position;
      return count;
    }

    private void abandon() {
      BYTES.addAndGet(Math.min(IN_FLIGHT, end - received));
    }

    @Override
    public int read() throws IOException {
      byte[] one = new byte[1];
      return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
    }

    @Override
    public void seek(long target) throws EOFException {
      if (target < 0) {
        throw new EOFException("a seek to " + target);
      }
      position = target;
    }

    @Override
    public long getPos() {
      return position;
    }

    @Override
    public boolean seekToNewSource(long target) {
      return false;
    }

    @Override
    public void close() throws IOException {
      abandon();
      OPEN_STREAMS.decrementAndGet();
      file.close();
    }
  }
}
