package io.sparktensor.gpu.model;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.plan.Formula;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Where a model's files come from. Weights that lie beside it are named by their relative paths.
 */
public interface ModelSource {
  /** Names the model's own file, among those of its weights. */
  String MAIN = "";

  /** Returns what errors call the model. */
  String name();

  /** Returns what is equal for the same model, and does not hold its bytes. */
  default Object key() {
    return name();
  }

  /** Returns a value that changes when the file does. */
  Object version(String file) throws IOException;

  InputStream open(String file) throws IOException;

  /** Returns the model's path, if it lies on this machine and needs no copy. */
  default @Nullable Path localPath() {
    return null;
  }

  /** Returns the source that a constant argument stands for. */
  static ModelSource of(Formula model) {
    if (model instanceof Formula.TensorLiteral bytes) {
      return new InMemory(bytes);
    }
    if (model instanceof Formula.ValueLiteral literal) {
      return literal.value() instanceof ModelSource source
          ? source
          : new OnDisk(Path.of(literal.value().toString()).toAbsolutePath());
    }
    throw new TensorException(
        "model must be the same for every row, and known before the query runs");
  }

  /** A model on this machine's disk. */
  record OnDisk(Path localPath) implements ModelSource {
    @Override
    public String name() {
      return localPath.toString();
    }

    @Override
    public Object version(String file) throws IOException {
      BasicFileAttributes status = Files.readAttributes(path(file), BasicFileAttributes.class);
      return Arrays.asList(status.lastModifiedTime(), status.size(), status.fileKey());
    }

    @Override
    public InputStream open(String file) throws IOException {
      return Files.newInputStream(path(file));
    }

    private Path path(String file) {
      return file.equals(MAIN) ? localPath : localPath.resolveSibling(file);
    }
  }

  /** A model that a query holds as bytes. */
  record InMemory(Formula.TensorLiteral bytes) implements ModelSource {
    @Override
    public String name() {
      return "the model of " + bytes.type().bytes() + " bytes";
    }

    @Override
    public Object key() {
      return bytes.key();
    }

    @Override
    public Object version(String file) {
      if (!file.equals(MAIN)) {
        throw new TensorException(
            "its weights are in the file '" + file + "'; pass the model's path, not its bytes");
      }
      return key();
    }

    @Override
    public InputStream open(String file) {
      byte[] copy = new byte[bytes.type().bytes()];
      bytes.data().get(copy);
      return new ByteArrayInputStream(copy);
    }
  }
}
