package io.sparktensor.spark.format.store;

import io.sparktensor.gpu.bytes.ByteSource;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The files below a folder. A key is a path from there, with slashes; the folder's own is empty.
 */
public interface Folder {
  /** Returns null if there is no such file. The caller closes it. */
  @Nullable ByteSource open(String key) throws IOException;

  /** Returns the names of the folders that lie directly in one, sorted. */
  List<String> folders(String key) throws IOException;
}
