package io.sparktensor.spark.format.zarr;

import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.spark.format.store.Folder;
import io.sparktensor.spark.format.zarr.ArrayMetadata.Storage;
import java.io.Closeable;
import java.io.IOException;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** An array's files, each a chunk or a shard. The last few shards stay open. */
final class ChunkFiles implements PackedChunks, Closeable {
  /** Each may hold a connection, and blocks that were read ahead. */
  private static final int MAX_OPEN_SHARDS = 4;

  private final Folder folder;
  private final String path;
  private final Storage storage;

  /** The one used last comes last. */
  private final Map<String, ByteSource> open = new LinkedHashMap<>(16, 0.75f, true);

  /** {@code path} is empty, or ends with a slash. */
  ChunkFiles(Folder folder, String path, Storage storage) {
    this.folder = folder;
    this.path = path;
    this.storage = storage;
  }

  @Override
  public @Nullable ByteSource find(long[] position) throws IOException {
    String key = key(position);
    ByteSource file = open.get(key);
    if (file != null) {
      return file;
    }
    if (open.size() == (storage.shardings().isEmpty() ? 1 : MAX_OPEN_SHARDS)) {
      Iterator<ByteSource> files = open.values().iterator();
      ByteSource oldest = files.next();
      files.remove();
      oldest.close();
    }
    file = folder.open(path + key);
    if (file != null) {
      open.put(key, file);
    }
    return file;
  }

  @Override
  public String key(long[] position) {
    StringJoiner key = new StringJoiner(storage.separator()).setEmptyValue("0");
    if (!storage.prefix().isEmpty()) {
      key.add(storage.prefix());
    }
    for (long index : position) {
      key.add(Long.toString(index));
    }
    return key.toString();
  }

  @Override
  public void close() {
    try (Scope scope = new Scope()) {
      open.values().forEach(scope::own);
      open.clear();
    }
  }
}
