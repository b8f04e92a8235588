package io.sparktensor.spark.sink;

import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.spark.format.HadoopSource;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.Locale;
import java.util.Set;
import java.util.UUID;
import org.apache.commons.io.FilenameUtils;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.output.CloseShieldOutputStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;

/** A file at the path of the task's attempt. */
final class OutputFile {
  private static final int BUFFER_BYTES = 1 << 18;

  /** A store's committer may keep a closed file out of sight until the job ends. */
  private static final Set<String> READABLE_SCHEMES = Set.of("file", "hdfs");

  private final Path path;
  private final FileSystem system;
  private @Nullable OutputStream output;
  private boolean created;

  OutputFile(String path, Configuration configuration) throws IOException {
    this.path = new Path(path);
    this.system = this.path.getFileSystem(configuration);
  }

  private OutputFile(Path path, FileSystem system) {
    this.path = path;
    this.system = system;
  }

  /** Returns another file in the same folder. */
  OutputFile sibling(String name) {
    return new OutputFile(new Path(path.getParent(), name), system);
  }

  /**
   * Returns this file's name without its extension, and with numbers for its folder and a row. No
   * other row of any write has that name.
   */
  String numberedName(long row) {
    // The folders of partitionBy have files of one name.
    long folder =
        UUID.nameUUIDFromBytes(path.getParent().toString().getBytes(StandardCharsets.UTF_8))
            .getLeastSignificantBits();
    return FilenameUtils.removeExtension(path.getName())
        + String.format(Locale.ROOT, "-%016x-%09d", folder, row);
  }

  /** Lends the stream that appends, which ignores a close. Creates the file if need be. */
  OutputStream output() throws IOException {
    if (output == null) {
      output = new BufferedOutputStream(system.create(path, false), BUFFER_BYTES);
      created = true;
    }
    return CloseShieldOutputStream.wrap(output);
  }

  void finish() throws IOException {
    OutputStream open = output;
    output = null;
    IOUtils.close(open);
  }

  boolean canBeReadBack() {
    return READABLE_SCHEMES.contains(system.getUri().getScheme());
  }

  /** Opens the finished file. The caller closes the result. */
  ByteSource read() throws IOException {
    long size = system.getFileStatus(path).getLen();
    return new HadoopSource(system, path, size);
  }

  /** Removes what was written, if anything, so that {@link #output} starts afresh. */
  void delete() throws IOException {
    IOUtils.closeQuietly(output);
    output = null;
    if (created) {
      created = false;
      system.delete(path, false);
    }
  }
}
