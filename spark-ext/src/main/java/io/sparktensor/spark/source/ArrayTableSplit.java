package io.sparktensor.spark.source;

import io.sparktensor.gpu.batch.Batch;
import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.gpu.npy.StoredArray;
import io.sparktensor.spark.format.UnsupportedFile;
import io.sparktensor.spark.row.TensorSchema;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.execution.vectorized.OnHeapColumnVector;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.jspecify.annotations.Nullable;

/** The rows of an {@link ArrayTable} that fall to a split. */
final class ArrayTableSplit implements SplitReader {
  private final TensorFileScan scan;
  private final PartitionedFile split;
  private final ByteSource file;
  private final Scope owned = new Scope();

  /** By the name of each column that the query uses and the file has. */
  private final Map<String, ArrayVectors> columns = new HashMap<>();

  private boolean isOpen;
  private long batchRows;
  private long next;
  private long end;

  /** Borrows {@code file}. */
  ArrayTableSplit(TensorFileScan scan, PartitionedFile split, ByteSource file) {
    this.scan = scan;
    this.split = split;
    this.file = file;
  }

  @Override
  public @Nullable Vectors next() throws IOException {
    if (!isOpen) {
      isOpen = true;
      open();
    }
    if (next == end) {
      columns.values().forEach(ArrayVectors::verify);
      return null;
    }
    int count = (int) Math.min(batchRows, end - next);
    try (Scope scope = new Scope()) {
      List<ColumnVector> vectors = new ArrayList<>();
      for (StructField field : scan.schema().fields()) {
        vectors.add(scope.own(vector(field, count)));
      }
      scope.release();
      next += count;
      return new Vectors(count, vectors);
    }
  }

  private ColumnVector vector(StructField field, int count) {
    ArrayVectors column = columns.get(field.name());
    if (column == null) {
      OnHeapColumnVector missing = new OnHeapColumnVector(count, field.dataType());
      missing.putNulls(0, count);
      return missing;
    }
    return field.dataType() instanceof StructType fields
        ? column.tensors(next, count, fields)
        : column.numbers(next, count);
  }

  private void open() throws IOException {
    ArrayTable table = owned.own(new ArrayTable(split.toPath()));
    table.open(file, scan.options());
    scan.requireRelated(FileKind.ARRAY_TABLE, table.names());
    // Columns that the query leaves out count too, so that every query sees the same rows.
    List<String> known = new ArrayList<>();
    for (String column : scan.dataSchema().fieldNames()) {
      String name = table.find(column);
      if (name != null) {
        known.add(name);
      }
    }
    long rows = table.rows(known.isEmpty() ? table.names() : known);
    if (rows == 0) {
      return;
    }
    openColumns(table, rows);
    boolean shared = columns.values().stream().allMatch(column -> column.rows().isSplittable());
    Share share = Share.of(split).of(rows, shared);
    next = share.start();
    end = share.end();
    columns.values().forEach(column -> column.limitTo(next, end));
  }

  /** Gives every column the same rows in a batch, and all together the bytes of one. */
  private void openColumns(ArrayTable table, long rows) throws IOException {
    Map<String, String> arrays = new HashMap<>();
    long rowBytes = 0;
    for (StructField field : scan.schema().fields()) {
      String name = table.find(field.name());
      if (name != null) {
        requireType(field, table.array(name));
        arrays.put(field.name(), name);
        rowBytes += rowBytes(table.array(name), rows);
      }
    }
    long fitting = scan.settings().options().batchBytes() / Math.max(1, rowBytes);
    batchRows = Math.max(1, Math.min(fitting, Batch.MAX_ROWS));
    for (Map.Entry<String, String> column : arrays.entrySet()) {
      StoredArray array = table.array(column.getValue());
      String subject = table.subject(column.getValue());
      columns.put(
          column.getKey(),
          owned.own(new ArrayVectors(scan, subject, array, batchRows * rowBytes(array, rows))));
    }
  }

  private static long rowBytes(StoredArray array, long rows) {
    return Math.max(1, (array.source().size() - array.offset()) / rows);
  }

  /** Any array can be read as tensors, which for one of rank 1 have rank 0. */
  private static void requireType(StructField field, StoredArray array) {
    DataType stored = ArrayTable.type(array);
    if (!TensorSchema.isPartOfTensor(field.dataType()) && !stored.equals(field.dataType())) {
      throw UnsupportedFile.of(
          "column '%s' is %s in this file, but %s in the schema; read such files apart"
              .formatted(field.name(), stored.catalogString(), field.dataType().catalogString()));
    }
  }

  @Override
  public void close() {
    owned.close();
  }
}
