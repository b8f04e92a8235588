package io.sparktensor.spark.sink;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.write.ZarrEncoding;
import java.io.IOException;
import java.io.OutputStream;
import java.io.Serializable;
import java.util.List;
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.ChecksumFileSystem;
import org.apache.hadoop.fs.CommonPathCapabilities;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileAlreadyExistsException;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.util.SerializableConfiguration;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * The folder that a store's files go into. It is a hidden one beside the target, which takes the
 * target's place at the end. An object store renames by copying, so there a new store is written in
 * place.
 */
final class StoreFolder implements Serializable {
  private static final long serialVersionUID = 1L;

  /** The files that make a folder a store, of either version. */
  private static final List<String> MARKS =
      List.of(ZarrEncoding.METADATA, ".zmetadata", ".zgroup", ".zarray");

  private final SerializableConfiguration configuration;
  private final Path target;
  private final Path folder;
  private final boolean replaces;

  /** Whether a file appears only when it is whole, as an object does. */
  private final boolean putsAtOnce;

  /** From when the old store is being deleted, the new one is all that the user has. */
  private transient boolean isOnlyCopy;

  private transient @Nullable FileSystem system;

  StoreFolder(Configuration configuration, Path target, boolean replaces) throws IOException {
    if (target.isRoot()) {
      throw new TensorException("a store cannot replace the root of a file system; name a folder")
          .in(target.toString());
    }
    this.configuration = new SerializableConfiguration(configuration);
    this.target = target;
    this.replaces = replaces;
    putsAtOnce =
        target
            .getFileSystem(configuration)
            .hasPathCapability(target, CommonPathCapabilities.ABORTABLE_STREAM);
    folder = putsAtOnce && !replaces ? target : temporaryBeside(target);
  }

  private static Path temporaryBeside(Path path) {
    return new Path(path.getParent(), "_temporary-" + UUID.randomUUID());
  }

  /** Hadoop's checksums would be stray files to zarr, and go stale when it changes the store. */
  private FileSystem system() throws IOException {
    if (system == null) {
      FileSystem given = target.getFileSystem(configuration.value());
      system = given instanceof ChecksumFileSystem summed ? summed.getRawFileSystem() : given;
    }
    return system;
  }

  /**
   * Writes a file whole or not at all. Attempts of one task may do so at once, with equal bytes.
   */
  void put(String key, byte[] bytes) throws IOException {
    Path file = new Path(folder + "/" + key);
    if (putsAtOnce) {
      try (FSDataOutputStream output = system().create(file, true)) {
        try {
          output.write(bytes);
        } catch (IOException | RuntimeException e) {
          output.abort();
          throw e;
        }
      }
      return;
    }
    Path temporary = temporaryBeside(file);
    boolean moved = false;
    try {
      try (OutputStream output = system().create(temporary, true)) {
        output.write(bytes);
      }
      moved = rename(temporary, file);
      if (!moved && !system().exists(file)) {
        throw new IOException("cannot rename %s to %s".formatted(temporary, file));
      }
    } finally {
      if (!moved) {
        system().delete(temporary, false);
      }
    }
  }

  /** Some file systems replace a file that exists, some return false, and some throw. */
  private boolean rename(Path from, Path to) throws IOException {
    try {
      return system().rename(from, to);
    } catch (FileAlreadyExistsException e) {
      return false;
    }
  }

  /** Makes this the store at the target. Until {@code root} is there, it does not read as one. */
  void commit(byte[] root) throws IOException {
    if (folder.equals(target)) {
      put(ZarrEncoding.METADATA, root);
      return;
    }
    system().mkdirs(folder);
    if (!putsAtOnce) {
      put(ZarrEncoding.METADATA, root);
    }
    if (replaces) {
      isOnlyCopy = true;
      // Should the deleting stop halfway, what is left must not read as a store with gaps.
      for (String mark : MARKS) {
        system().delete(new Path(target, mark), false);
      }
      system().delete(target, true);
    }
    // Renaming a folder onto one that exists would move it inside.
    if (system().exists(target) || !rename(folder, target)) {
      throw new IOException(
          "cannot rename %s to %s; does another job write there?".formatted(folder, target));
    }
    if (putsAtOnce) {
      new StoreFolder(configuration.value(), target, false).commit(root);
    }
  }

  void discard() throws IOException {
    if (isOnlyCopy) {
      LoggerFactory.getLogger(StoreFolder.class)
          .error(
              "Replacing {} failed; what has not been moved there is kept in {}", target, folder);
    } else {
      system().delete(folder, true);
    }
  }
}
