package io.sparktensor.spark.format.netcdf;

import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.netcdf.ClassicHeader.Dimension;
import io.sparktensor.spark.format.netcdf.ClassicHeader.Variable;
import io.sparktensor.spark.format.store.ArrayHeader;
import io.sparktensor.spark.format.store.ArrayStore;
import io.sparktensor.spark.format.store.ChunkedArray;
import io.sparktensor.spark.format.store.ContiguousArray;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import org.jspecify.annotations.Nullable;

/**
 * A NetCDF 3 file: classic, with 64-bit offsets, or CDF-5. Variables lie one after another. Those
 * along the unlimited dimension come last, and take turns with a record each.
 */
public final class ClassicStore implements ArrayStore {
  private final ByteSource file;
  private final SortedMap<String, Variable> variables;
  private final long recordBytes;
  private final long records;

  public static boolean recognizes(ByteSource file) throws IOException {
    return file.size() >= Integer.BYTES
        && Set.of("CDF\1", "CDF\2", "CDF\5")
            .contains(StandardCharsets.ISO_8859_1.decode(file.read(0, Integer.BYTES)).toString());
  }

  /** Borrows {@code file}. */
  public ClassicStore(ByteSource file) throws IOException {
    this.file = file;
    try {
      ClassicHeader header = new ClassicHeader(file);
      List<Variable> recorded =
          header.variables.values().stream().filter(Variable::hasRecords).toList();
      this.variables = header.variables;
      // A lone variable's records are not padded.
      this.recordBytes =
          recorded.size() == 1
              ? recorded.get(0).bytes()
              : recorded.stream()
                  .mapToLong(each -> Math.addExact(each.bytes(), 3) & -4)
                  .reduce(0, Math::addExact);
      this.records =
          header.records == ClassicHeader.STREAMING
              ? recorded.stream().mapToLong(this::recordsThatFit).min().orElse(0)
              : header.records;
    } catch (ArithmeticException e) {
      throw tooLarge(e);
    } catch (UncheckedIOException e) {
      throw e.getCause();
    }
  }

  private long recordsThatFit(Variable variable) {
    long room = Math.max(0, file.size() - variable.start()) - variable.bytes();
    return room < 0 ? 0 : room / recordBytes + 1;
  }

  @Override
  public List<String> names() {
    return List.copyOf(variables.keySet());
  }

  @Override
  public @Nullable Entry find(String name) {
    Variable variable = variables.get(name);
    if (variable == null) {
      return null;
    }
    List<Long> shape =
        variable.dimensions().stream()
            .map(each -> each.length() == 0 ? records : each.length())
            .toList();
    List<@Nullable String> names = new ArrayList<>();
    for (Dimension dimension : variable.dimensions()) {
      names.add(dimension.name());
    }
    ArrayHeader header =
        new ArrayHeader(
            variable.isText() ? "char" : variable.dtype().toString(),
            shape,
            null,
            names.isEmpty() ? null : names,
            variable.attributes());
    return new Entry(header, tile -> open(variable, header, tile));
  }

  private ChunkedArray open(Variable variable, ArrayHeader header, long[] tile) {
    DType dtype = header.dtype();
    long count = variable.hasRecords() ? records : 1;
    long bytes;
    try {
      bytes =
          count == 0
              ? 0
              : Math.addExact(Math.multiplyExact(count - 1, recordBytes), variable.bytes());
    } catch (ArithmeticException e) {
      throw tooLarge(e);
    }
    if (bytes > Math.max(0, file.size() - variable.start())) {
      throw new TensorException(
          "the header puts %s bytes of data at position %s, but the file has %s; is it cut short?"
              .formatted(bytes, variable.start(), file.size()));
    }
    long gap = variable.hasRecords() ? recordBytes - variable.bytes() : 0;
    return new ContiguousArray(
        file, variable.start(), gap, dtype, ByteOrder.BIG_ENDIAN, header.shape(), tile);
  }

  private static TensorException tooLarge(ArithmeticException overflow) {
    return new TensorException(
        "the NetCDF header is damaged: it has a size past 2^63 bytes", overflow);
  }
}
