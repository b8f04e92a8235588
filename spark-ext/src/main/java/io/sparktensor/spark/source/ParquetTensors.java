package io.sparktensor.spark.source;

import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.batch.TensorColumnBuilder;
import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.format.parquet.CorruptionErrors;
import io.sparktensor.spark.format.parquet.ParquetFile;
import io.sparktensor.spark.format.parquet.TensorRows;
import io.sparktensor.spark.settings.TaskSettings;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.parquet.compression.CompressionCodecFactory;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.jspecify.annotations.Nullable;

/** The tensor columns of one row group, in batches that are cut by the tensors' true sizes. */
final class ParquetTensors {
  private final List<ColumnCursor> columns = new ArrayList<>();
  private final HostMemory memory;
  private final long batchBytes;

  /** Whether the columns have moved to a row that no batch has taken. */
  private boolean waiting;

  private static final class ColumnCursor {
    final String part;
    final TensorRows rows;
    final long storedBytes;
    @Nullable TensorType type;

    ColumnCursor(String part, TensorRows rows, long storedBytes) {
      this.part = part;
      this.rows = rows;
      this.storedBytes = storedBytes;
    }

    long bytes() {
      return type == null ? 0 : type.bytes();
    }
  }

  ParquetTensors(
      ParquetFile file,
      BlockMetaData group,
      List<String> names,
      CompressionCodecFactory codecs,
      TaskSettings settings)
      throws IOException {
    this.memory = settings.context().memory();
    this.batchBytes = Math.min(settings.options().batchBytes(), TensorType.MAX_BYTES / 2);
    for (String name : names) {
      String part = "column '" + name + "'";
      TensorRows rows = CorruptionErrors.in(part, () -> file.rows(name, group, codecs));
      columns.add(new ColumnCursor(part, rows, group.getTotalByteSize()));
    }
  }

  /** Returns from 1 to {@code limit} rows of each column, which the caller closes. */
  List<TensorColumn> read(int limit) throws IOException {
    try (Scope scope = new Scope()) {
      long bytes = advance();
      List<TensorColumnBuilder> builders = new ArrayList<>();
      for (ColumnCursor column : columns) {
        long expected = Math.max(column.bytes() * limit, column.storedBytes);
        builders.add(scope.own(new TensorColumnBuilder(memory, Math.min(expected, batchBytes))));
      }
      int rows = 0;
      do {
        for (int ordinal = 0; ordinal < columns.size(); ordinal++) {
          copy(columns.get(ordinal), builders.get(ordinal));
        }
        waiting = false;
      } while (++rows < limit && (bytes += advance()) <= batchBytes);
      return builders.stream().map(TensorColumnBuilder::build).toList();
    }
  }

  /** Returns the bytes of the first row that no batch has taken. */
  private long advance() throws IOException {
    long bytes = 0;
    for (ColumnCursor column : columns) {
      if (!waiting) {
        column.type =
            CorruptionErrors.in(column.part, () -> Optional.ofNullable(column.rows.next()))
                .orElse(null);
      }
      bytes += column.bytes();
    }
    waiting = true;
    return bytes;
  }

  private void copy(ColumnCursor column, TensorColumnBuilder builder) throws IOException {
    TensorType type = column.type;
    if (type == null) {
      builder.appendNull();
      return;
    }
    CorruptionErrors.in(
        column.part,
        () -> {
          column.rows.copy(type, builder, memory);
          return builder;
        });
  }
}
