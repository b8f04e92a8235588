package io.sparktensor.spark.source;

import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.spark.format.store.Folder;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;

/** A folder of any Hadoop file system, whose files are read as {@link TaskFile}s. */
record TaskFolder(Path root, Configuration conf) implements Folder {
  @Override
  public @Nullable ByteSource open(String key) throws IOException {
    Path path = path(key);
    FileStatus status;
    try {
      status = root.getFileSystem(conf).getFileStatus(path);
    } catch (FileNotFoundException e) {
      requireAbsent(path);
      return null;
    }
    return status.isFile() ? TaskFile.open(path, status.getLen(), conf) : null;
  }

  /**
   * Hadoop reports a local file that it may not reach as missing, and a missing chunk reads as the
   * fill value.
   */
  private static void requireAbsent(Path path) throws IOException {
    if ("file".equals(path.toUri().getScheme())) {
      try {
        Files.readAttributes(
            java.nio.file.Path.of(path.toUri().getPath()), BasicFileAttributes.class);
      } catch (AccessDeniedException e) {
        throw e;
      } catch (FileSystemException e) {
        // It is not there.
      }
    }
  }

  @Override
  public List<String> folders(String key) throws IOException {
    return Arrays.stream(root.getFileSystem(conf).listStatus(path(key)))
        .filter(FileStatus::isDirectory)
        .map(folder -> folder.getPath().getName())
        .sorted()
        .toList();
  }

  /** Given as a string, a key with a colon would be taken for a URI. */
  private Path path(String key) {
    return key.isEmpty() ? root : new Path(root, new Path(null, null, "./" + key));
  }
}
