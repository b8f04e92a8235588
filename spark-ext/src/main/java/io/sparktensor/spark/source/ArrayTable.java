package io.sparktensor.spark.source;

import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.gpu.npy.Npy;
import io.sparktensor.gpu.npy.StoredArray;
import io.sparktensor.kernels.DType;
import io.sparktensor.spark.format.ArrayFile;
import io.sparktensor.spark.format.UnsupportedFile;
import io.sparktensor.spark.row.TensorSchema;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;

/** A file of arrays as a table: a column for each array, and a row for each entry of axis 0. */
final class ArrayTable implements Closeable {
  /** A {@code .npy} has its file's name, which the other files of a folder lack. */
  private static final String NPY_COLUMN = "tensor";

  private static final String WAY_OUT = "; option name picks the arrays that are columns";

  private final Path path;
  private final Scope owned = new Scope();
  private final Map<String, ArrayFile.Entry> entries = new LinkedHashMap<>();
  private final Map<String, StoredArray> opened = new LinkedHashMap<>();

  ArrayTable(Path path) {
    this.path = path;
  }

  /** Lists the arrays that the options pick. Borrows {@code file}. */
  void open(ByteSource file, ReadOptions options) throws IOException {
    boolean isNpy = Npy.recognizes(file);
    for (ArrayFile.Entry entry : options.pick(owned.own(ArrayFile.open(file, path.getName())))) {
      if (entries.put(isNpy ? NPY_COLUMN : entry.name(), entry) != null) {
        throw UnsupportedFile.of("two arrays are named '%s'".formatted(entry.name()));
      }
    }
  }

  static FileColumns columns(Path path, ByteSource file, ReadOptions options) throws IOException {
    try (ArrayTable table = new ArrayTable(path)) {
      table.open(file, options);
      boolean isEmpty = table.rows(table.names()) == 0;
      List<StructField> fields = new ArrayList<>();
      for (String name : table.names()) {
        StoredArray array = table.array(name);
        // This is how the writer stores a column in which it saw no tensor.
        boolean isUntyped = isEmpty && array.dtype() == DType.FLOAT32 && array.shape().size() == 1;
        fields.add(
            DataTypes.createStructField(name, isUntyped ? DataTypes.NullType : type(array), true));
      }
      return new FileColumns(
          FileKind.ARRAY_TABLE, DataTypes.createStructType(fields), TensorSchema.TYPE);
    }
  }

  static DataType type(StoredArray array) {
    return array.shape().size() == 1 ? ArrayNumbers.type(array.dtype()) : TensorSchema.TYPE;
  }

  List<String> names() {
    return List.copyOf(entries.keySet());
  }

  /** Prefers the very name to one in another case, which is what a metastore may have kept. */
  @Nullable String find(String column) {
    if (entries.containsKey(column)) {
      return column;
    }
    List<String> found = entries.keySet().stream().filter(column::equalsIgnoreCase).toList();
    if (found.size() > 1) {
      throw UnsupportedFile.of("column '%s' may be any of the arrays %s".formatted(column, found));
    }
    return found.isEmpty() ? null : found.get(0);
  }

  String subject(String name) {
    return ArrayBatches.subject(path.toString(), name);
  }

  /** Reads only the header. The table closes the array. */
  StoredArray array(String name) throws IOException {
    StoredArray array = opened.get(name);
    if (array == null) {
      ArrayFile.Entry entry = Objects.requireNonNull(entries.get(name));
      array = owned.own(ArrayBatches.open(entry, subject(name)));
      opened.put(name, array);
    }
    return array;
  }

  /** Returns the length of axis 0, which these arrays must share. */
  long rows(Collection<String> names) throws IOException {
    String first = null;
    long rows = 0;
    for (String name : names) {
      List<Long> shape = array(name).shape();
      if (shape.isEmpty()) {
        throw UnsupportedFile.of("array '%s' has rank 0, and so no rows".formatted(name) + WAY_OUT);
      }
      if (first == null) {
        first = name;
        rows = shape.get(0);
      } else if (shape.get(0) != rows) {
        throw UnsupportedFile.of(
            "columns need one length, but array '%s' has %s rows and '%s' has %s"
                    .formatted(first, rows, name, shape.get(0))
                + WAY_OUT);
      }
    }
    return rows;
  }

  @Override
  public void close() {
    owned.close();
  }
}
