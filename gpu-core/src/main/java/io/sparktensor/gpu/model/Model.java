package io.sparktensor.gpu.model;

import io.sparktensor.gpu.model.ModelSignature.Port;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.ModelFunctions;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.kernels.plan.RecentlyUsed;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.lang.ref.Cleaner;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One version of a model's files, on this machine's disk. The tasks of a JVM share it. Thread-safe.
 */
public final class Model {
  private static final int MAX_KEPT = 8;
  private static final Cleaner CLEANER = Cleaner.create();

  /** Each holder is also the lock under which its model is fetched. */
  private static final Map<Object, AtomicReference<Model>> KEPT =
      Collections.synchronizedMap(new RecentlyUsed<>(MAX_KEPT));

  private final String name;
  private final Path path;
  private final ModelSignature signature;
  private final boolean halfPrecision;
  private final boolean mixesRows;
  private final Map<String, Object> versions = new LinkedHashMap<>();

  private Model(ModelSource source) throws IOException {
    name = source.name();
    Path local = source.localPath();
    Path read = local != null ? local : temporaryFile();
    fetch(source, ModelSource.MAIN, read);
    OnnxFile file = OnnxFile.read(read);
    // The runtime maps external weights, so overwriting the user's own file would end the process.
    path =
        local == null || file.weightFiles.isEmpty()
            ? read
            : Files.copy(local, temporaryFile(), StandardCopyOption.REPLACE_EXISTING);
    mixesRows = file.mixesRows;
    signature = file.signature;
    halfPrecision =
        !file.matrixDtypes.contains(DType.FLOAT32)
            && (file.matrixDtypes.contains(DType.FLOAT16)
                || file.matrixDtypes.contains(DType.BFLOAT16));
    for (String weights : file.weightFiles) {
      fetch(source, weights, path.resolveSibling(weights));
    }
  }

  /** Returns the model as its files are now. */
  public static Model of(ModelSource source) {
    AtomicReference<Model> holder =
        KEPT.computeIfAbsent(source.key(), any -> new AtomicReference<>());
    synchronized (holder) {
      try {
        Model known = holder.get();
        if (known != null && known.isCurrent(source)) {
          return known;
        }
        holder.set(null);
        Sessions.dropIdle(known);
        Model model = new Model(source);
        holder.set(model);
        return model;
      } catch (NoSuchFileException | FileNotFoundException e) {
        throw new TensorException(
            "%s: a file is missing: %s. Every executor must be able to read it"
                .formatted(source.name(), e.getMessage()),
            e);
      } catch (IOException e) {
        throw new TensorException(source.name() + " cannot be read: " + e, e);
      } catch (TensorException e) {
        throw new TensorException(source.name() + ": " + e.getMessage(), e);
      }
    }
  }

  private boolean isCurrent(ModelSource source) throws IOException {
    for (Map.Entry<String, Object> file : versions.entrySet()) {
      if (!source.version(file.getKey()).equals(file.getValue())) {
        return false;
      }
    }
    return true;
  }

  /** The version is noted first, so that a change during the copy shows next time. */
  private void fetch(ModelSource source, String file, Path target) throws IOException {
    versions.put(file, source.version(file));
    if (!target.equals(source.localPath())) {
      Files.createDirectories(target.getParent());
      try (InputStream bytes = source.open(file)) {
        Files.copy(bytes, target, StandardCopyOption.REPLACE_EXISTING);
      }
      target.toFile().deleteOnExit();
    }
  }

  /** The copies go when nothing refers to this model any more. */
  private Path temporaryFile() throws IOException {
    Path folder = Files.createTempDirectory("spark-tensor-model");
    folder.toFile().deleteOnExit();
    CLEANER.register(this, () -> delete(folder));
    Path file = Files.createTempFile(folder, "", ".onnx");
    file.toFile().deleteOnExit();
    return file;
  }

  private static void delete(Path folder) {
    try (Stream<Path> files = Files.walk(folder)) {
      files.sorted(Comparator.reverseOrder()).forEach(file -> file.toFile().delete());
    } catch (IOException e) {
      System.getLogger(Model.class.getName())
          .log(System.Logger.Level.DEBUG, "could not delete " + folder, e);
    }
  }

  public String name() {
    return name;
  }

  Path path() {
    return path;
  }

  /** Tells whether it has matrices of 16-bit floats among its weights, and none of float32. */
  public boolean isHalfPrecision() {
    return halfPrecision;
  }

  boolean mixesRows() {
    return mixesRows;
  }

  public ModelSignature signature() {
    return signature;
  }

  /**
   * Returns where each of the model's inputs is among those of a call.
   *
   * @param given the call's names for them, or none for a single tensor
   */
  public List<Integer> match(List<String> given) {
    List<String> wanted = signature.inputs().stream().map(Port::name).toList();
    if (given.isEmpty() && wanted.size() > 1) {
      throw refusal("input is one tensor; pass a struct with the fields " + wanted);
    }
    if (!given.isEmpty() && (given.size() != wanted.size() || !given.containsAll(wanted))) {
      throw refusal("input has the fields %s, but must have %s".formatted(given, wanted));
    }
    for (Port input : signature.inputs()) {
      if (List.of().equals(input.axes())) {
        throw refusal(
            "input '%s' has no batch axis; export the model with one, or with that value as a constant"
                .formatted(input.name()));
      }
      if (input.dtype() == null
          || (input.dtype().isUnsignedInteger() && input.dtype() != DType.UINT8)) {
        throw refusal("input '%s' has a type that cannot be passed".formatted(input.name()));
      }
    }
    return given.isEmpty() ? List.of(0) : wanted.stream().map(given::indexOf).toList();
  }

  /** Returns the output of this name, or for null the first. */
  public Port output(@Nullable Object wanted) {
    Port output =
        signature.outputs().stream()
            .filter(port -> wanted == null || port.name().equals(wanted))
            .findFirst()
            .orElseThrow(() -> refusal("there is no output '" + wanted + "'"));
    if (output.dtype() == null) {
      throw refusal("output '" + output.name() + "' is not a tensor of numbers");
    }
    return output;
  }

  /** Refuses a row whose tensors, in the order of the model's inputs, do not suit it. */
  public void check(List<TensorType> row) {
    for (int index = 0; index < row.size(); index++) {
      Port input = signature.inputs().get(index);
      TensorType given = row.get(index);
      if (!input.takes(given)) {
        throw refusal(
            "input '%s' is %s; %s"
                .formatted(
                    input.name(),
                    given,
                    given.dtype() == input.dtype()
                        ? "give it the model's shape without the first axis, which is the batch"
                        : "make it "
                            + input.dtype()
                            + ", as with tensor_cast or tensor_normalize"));
      }
    }
  }

  /** Returns an error that shows what the model takes. */
  TensorException refusal(String cause) {
    return new TensorException("%s. %s %s".formatted(cause, name, signature));
  }

  /** As {@link #refusal}, for what is no row's fault, and so never becomes NULL. */
  IllegalStateException fault(String cause) {
    return asFault(refusal(cause).in(ModelFunctions.PREDICT));
  }

  static IllegalStateException asFault(TensorException error) {
    return new IllegalStateException(error.getMessage(), error);
  }
}
