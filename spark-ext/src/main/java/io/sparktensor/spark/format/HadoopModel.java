package io.sparktensor.spark.format;

import io.sparktensor.gpu.model.ModelSource;
import io.sparktensor.kernels.TensorException;
import java.io.IOException;
import java.io.InputStream;
import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;

/**
 * A model on any of Hadoop's file systems. It is not a record, which would print its credentials.
 */
public final class HadoopModel implements ModelSource, Serializable {
  private static final long serialVersionUID = 1L;

  private final Path path;
  private final HashMap<String, String> settings = new HashMap<>();

  /** A relative path is resolved here, as a reader's is. */
  public HadoopModel(String written, Configuration conf) {
    try {
      Path given = new Path(written);
      this.path = given.getFileSystem(conf).makeQualified(given);
    } catch (IOException | IllegalArgumentException e) {
      throw new TensorException(
          "model '%s' is not a path that Hadoop can open: %s".formatted(written, e.getMessage()),
          e);
    }
    if (!isLocal()) {
      conf.forEach(entry -> settings.put(entry.getKey(), entry.getValue()));
    }
  }

  private boolean isLocal() {
    return "file".equals(path.toUri().getScheme());
  }

  /** Returns this, or a source that needs no copy of a local file. */
  public ModelSource localIfPossible() {
    return isLocal() ? new OnDisk(java.nio.file.Path.of(path.toUri().getPath())) : this;
  }

  @Override
  public String name() {
    return path.toString();
  }

  @Override
  public Object version(String file) throws IOException {
    FileStatus status = system().getFileStatus(path(file));
    return List.of(status.getModificationTime(), status.getLen());
  }

  @Override
  public InputStream open(String file) throws IOException {
    return system().open(path(file));
  }

  private Path path(String file) {
    return file.equals(MAIN) ? path : new Path(path.getParent(), file);
  }

  private FileSystem system() throws IOException {
    Configuration conf = new Configuration(false);
    settings.forEach(conf::set);
    return path.getFileSystem(conf);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof HadoopModel model && path.equals(model.path);
  }

  @Override
  public int hashCode() {
    return path.hashCode();
  }

  @Override
  public String toString() {
    return name();
  }
}
