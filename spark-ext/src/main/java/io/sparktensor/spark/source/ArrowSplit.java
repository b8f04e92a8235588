package io.sparktensor.spark.source;

import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.FormatVersion;
import io.sparktensor.spark.format.UnsupportedFile;
import io.sparktensor.spark.format.arrow.IpcFile;
import io.sparktensor.spark.row.arrow.IpcRows;
import io.sparktensor.spark.row.arrow.SqlTypes;
import java.io.IOException;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** The rows of an Arrow IPC file or stream that fall to a split. */
final class ArrowSplit implements SplitReader {
  private final TensorFileScan scan;
  private final PartitionedFile split;
  private final ByteSource file;
  private @Nullable IpcRows rows;

  /** Borrows {@code file}. */
  ArrowSplit(TensorFileScan scan, PartitionedFile split, ByteSource file) {
    this.scan = scan;
    this.split = split;
    this.file = file;
  }

  static boolean recognizes(ByteSource file) throws IOException {
    return IpcFile.recognizes(file);
  }

  static StructType schema(ByteSource file) throws IOException {
    IpcFile messages = new IpcFile(file);
    FormatVersion.requireKnown(messages.version());
    return SqlTypes.schema(messages.fields());
  }

  @Override
  public @Nullable Vectors next() throws IOException {
    if (rows == null) {
      rows = open();
    }
    int count = rows.advance();
    return count == 0 ? null : new Vectors(count, rows.vectors());
  }

  private IpcRows open() throws IOException {
    IpcFile messages = new IpcFile(file);
    FormatVersion.requireKnown(messages.version());
    scan.requireRelated(FileKind.ARROW, messages.columnNames());
    IpcRows.Request request =
        new IpcRows.Request(
            split.toPath().toString(),
            scan.schema(),
            split.start(),
            split.start() + split.length(),
            scan.settings().options().batchBytes(),
            // Spark can skip a damaged file only if the failure comes from this reader's own call.
            /* eager= */ scan.options().ignoreCorruptFiles());
    HostMemory memory = scan.settings().context().memory();
    try {
      return new IpcRows(messages, request, memory);
    } catch (TensorException e) {
      throw UnsupportedFile.of(e);
    }
  }

  @Override
  public void close() {
    if (rows != null) {
      rows.close();
    }
  }
}
