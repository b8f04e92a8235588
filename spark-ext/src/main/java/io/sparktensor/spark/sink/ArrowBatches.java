package io.sparktensor.spark.sink;

import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.format.write.ArrowColumn;
import io.sparktensor.spark.format.write.ArrowFile;
import io.sparktensor.spark.format.write.ArrowTensorColumn;
import io.sparktensor.spark.shim.Scala;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.spark.sql.catalyst.ProjectingInternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.execution.arrow.ArrowWriter;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.ArrowUtils;

/** Encodes rows, whose tensor types are known, as record batches cut by bytes. */
final class ArrowBatches {
  /** A batch ends before the row that would take it past this; a longer row is a batch alone. */
  static final long BATCH_BYTES = 16 << 20;

  private final List<TensorValues> tensorColumns = new ArrayList<>();
  private final ProjectingInternalRow otherValues;
  private final ArrowWriter otherColumns;
  private final ArrowFile file;
  private int rows;
  private long bytes;

  private record TensorValues(ArrowContent.PendingColumn source, ArrowTensorColumn target) {}

  /** Borrows {@code output}. The memory belongs to {@code scope}. */
  ArrowBatches(
      StructType schema,
      List<ArrowContent.PendingColumn> tensors,
      WriteOptions options,
      OutputStream output,
      Scope scope) {
    BufferAllocator allocator =
        scope.own(ArrowUtils.rootAllocator().newChildAllocator("tensor writer", 0, Long.MAX_VALUE));
    Map<Integer, ArrowColumn> columns = new TreeMap<>();
    for (ArrowContent.PendingColumn column : tensors) {
      SeenTypes types = column.types();
      ArrowTensorColumn target =
          scope.own(new ArrowTensorColumn(column.name(), types.first(), types.ragged(), allocator));
      tensorColumns.add(new TensorValues(column, target));
      columns.put(column.ordinal(), target);
    }
    List<Integer> others =
        IntStream.range(0, schema.size()).filter(i -> !columns.containsKey(i)).boxed().toList();
    StructType otherSchema =
        new StructType(others.stream().map(i -> schema.fields()[i]).toArray(StructField[]::new));
    VectorSchemaRoot vectors =
        scope.own(
            VectorSchemaRoot.create(
                ArrowUtils.toArrowSchema(otherSchema, options.timeZone(), true, false), allocator));
    for (int index = 0; index < others.size(); index++) {
      columns.put(others.get(index), ArrowColumn.of(vectors.getVector(index)));
    }
    otherValues = ProjectingInternalRow.apply(otherSchema, Scala.<Object>seq(others));
    otherColumns = ArrowWriter.create(vectors);
    file = new ArrowFile(List.copyOf(columns.values()), options.compression(), allocator, output);
  }

  void add(UnsafeRow row) throws IOException {
    long rowBytes = row.getSizeInBytes();
    for (TensorValues column : tensorColumns) {
      if (column.source().read(row) == null) {
        rowBytes += column.target().bytesOfNull();
      }
    }
    if (bytes + rowBytes > BATCH_BYTES) {
      endBatch();
    }
    for (TensorValues column : tensorColumns) {
      TensorType type = column.source().read(row);
      if (type == null) {
        column.target().appendNull();
      } else {
        column.source().tensors().copyTo(null, column.target().append(type));
      }
    }
    otherValues.project(row);
    otherColumns.write(otherValues);
    rows++;
    bytes += rowBytes;
  }

  void finish() throws IOException {
    endBatch();
    file.end();
  }

  private void endBatch() throws IOException {
    if (rows > 0) {
      otherColumns.finish();
      file.writeColumns(rows);
      otherColumns.reset();
      rows = 0;
      bytes = 0;
    }
  }
}
