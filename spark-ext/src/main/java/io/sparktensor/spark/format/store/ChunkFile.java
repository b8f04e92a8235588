package io.sparktensor.spark.format.store;

import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A temporary file of one block's unpacked chunks. Tasks of one process that share the block open
 * it under one key, and whoever comes to a chunk first unpacks it for all.
 */
final class ChunkFile implements Closeable {
  /** How long a shared file waits for the tasks that have yet to start. */
  private static final long LINGER_SECONDS = 2;

  private static final Map<Object, Contents> SHARED = new HashMap<>();

  private static final class Contents {
    final Path path;
    final Set<Long> written = new HashSet<>();
    final Set<Long> claimed = new HashSet<>();

    /** These two are guarded by {@link #SHARED}. */
    int opened;

    int closed;

    Contents(Path folder) throws IOException {
      this.path = Files.createTempFile(folder, "spark-tensor-", ".chunks");
    }
  }

  private final @Nullable Object key;
  private final Contents contents;

  /** Each task has its own, since interrupting a thread closes the channel that it is using. */
  private final FileChannel channel;

  /** Without a key, the file is the caller's alone. */
  ChunkFile(@Nullable Object key, Path folder) throws IOException {
    this.key = key;
    synchronized (SHARED) {
      Contents found = key == null ? null : SHARED.get(key);
      contents = found == null ? new Contents(folder) : found;
      channel = FileChannel.open(contents.path, StandardOpenOption.READ, StandardOpenOption.WRITE);
      contents.opened++;
      if (key != null) {
        SHARED.put(key, contents);
      }
    }
  }

  boolean has(long chunk) {
    synchronized (contents) {
      return contents.written.contains(chunk);
    }
  }

  boolean isClaimed(long chunk) {
    synchronized (contents) {
      return contents.claimed.contains(chunk);
    }
  }

  /**
   * Waits while another task writes a chunk, and tells whether the caller must. If so, it calls
   * {@link #release} after.
   */
  boolean claim(long chunk) throws InterruptedIOException {
    synchronized (contents) {
      try {
        while (contents.claimed.contains(chunk)) {
          contents.wait();
        }
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new InterruptedIOException("the task was killed");
      }
      return !contents.written.contains(chunk) && contents.claimed.add(chunk);
    }
  }

  void release(long chunk, boolean isWritten) {
    synchronized (contents) {
      contents.claimed.remove(chunk);
      if (isWritten) {
        contents.written.add(chunk);
      }
      contents.notifyAll();
    }
  }

  FileChannel channel() {
    return channel;
  }

  void write(long position, ByteBuffer bytes) throws IOException {
    for (long next = position; bytes.hasRemaining(); ) {
      next += channel.write(bytes, next);
    }
  }

  @Override
  public void close() throws IOException {
    try (channel) {
      synchronized (SHARED) {
        int closed = ++contents.closed;
        if (key == null) {
          Files.deleteIfExists(contents.path);
        } else if (closed == contents.opened) {
          CompletableFuture.delayedExecutor(LINGER_SECONDS, TimeUnit.SECONDS)
              .execute(() -> deleteUnlessReopened(closed));
        }
      }
    }
  }

  private void deleteUnlessReopened(int opened) {
    synchronized (SHARED) {
      if (contents.opened != opened) {
        return;
      }
      SHARED.remove(key);
    }
    try {
      Files.deleteIfExists(contents.path);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
