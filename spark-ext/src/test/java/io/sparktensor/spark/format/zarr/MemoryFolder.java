package io.sparktensor.spark.format.zarr;

import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.spark.format.MemorySource;
import io.sparktensor.spark.format.store.Folder;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Files in memory, with a record of what was asked of them. */
final class MemoryFolder implements Folder {
  final Map<String, byte[]> files = new TreeMap<>();
  final List<String> opened = new ArrayList<>();
  final List<String> listed = new ArrayList<>();
  int openFiles;
  long bytesRead;

  static MemoryFolder copyOf(Path root) throws IOException {
    MemoryFolder folder = new MemoryFolder();
    try (Stream<Path> paths = Files.walk(root)) {
      for (Path file : paths.filter(Files::isRegularFile).toList()) {
        folder.files.put(root.relativize(file).toString(), Files.readAllBytes(file));
      }
    }
    return folder;
  }

  /** Adds JSON that is written with single quotes. */
  MemoryFolder with(String key, String json) {
    files.put(key, json.replace('\'', '"').getBytes(StandardCharsets.UTF_8));
    return this;
  }

  @Override
  public @Nullable ByteSource open(String key) {
    opened.add(key);
    byte[] bytes = files.get(key);
    if (bytes == null) {
      return null;
    }
    openFiles++;
    return new ByteSource() {
      @Override
      public long size() {
        return bytes.length;
      }

      @Override
      public void read(long position, ByteBuffer target) {
        bytesRead += target.remaining();
        new MemorySource(ByteBuffer.wrap(bytes)).read(position, target);
      }

      @Override
      public long shortestRead() {
        return 1;
      }

      @Override
      public void close() {
        openFiles--;
      }
    };
  }

  @Override
  public List<String> folders(String key) {
    listed.add(key);
    int start = key.isEmpty() ? 0 : key.length() + 1;
    return files.keySet().stream()
        .filter(file -> (key.isEmpty() || file.startsWith(key + "/")))
        .filter(file -> file.indexOf('/', start) > 0)
        .map(file -> file.substring(start, file.indexOf('/', start)))
        .distinct()
        .sorted()
        .toList();
  }
}
