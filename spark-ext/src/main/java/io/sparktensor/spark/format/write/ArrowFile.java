package io.sparktensor.spark.format.write;

import io.sparktensor.spark.format.FormatVersion;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowFileWriter;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;
import org.apache.arrow.vector.ipc.message.ArrowRecordBatch;
import org.apache.arrow.vector.types.pojo.Schema;

/**
 * An Arrow IPC file whose batches are put together from buffers. Arrow's own vectors would add a
 * validity bit to every element of every tensor.
 */
public final class ArrowFile extends ArrowFileWriter {
  private final List<ArrowColumn> columns;
  private final Compression compression;
  private final BufferAllocator allocator;

  /** Borrows the columns and takes {@code output}. */
  public ArrowFile(
      List<ArrowColumn> columns,
      Compression compression,
      BufferAllocator allocator,
      OutputStream output) {
    super(emptyVectors(columns, allocator), null, new StreamChannel(output));
    this.columns = columns;
    this.compression = compression;
    this.allocator = allocator;
  }

  /** They only carry the schema: nothing is allocated for them. */
  private static VectorSchemaRoot emptyVectors(
      List<ArrowColumn> columns, BufferAllocator allocator) {
    Schema schema =
        new Schema(columns.stream().map(ArrowColumn::field).toList(), FormatVersion.METADATA);
    return VectorSchemaRoot.create(schema, allocator);
  }

  /** Writes what the columns hold as one record batch. */
  public void writeColumns(int rows) throws IOException {
    start();
    List<ArrowFieldNode> nodes = new ArrayList<>();
    List<ArrowBuf> buffers = new ArrayList<>();
    for (ArrowColumn column : columns) {
      column.unload(nodes, buffers);
    }
    try (ArrowBody body = new ArrowBody(compression, allocator);
        ArrowRecordBatch batch =
            new ArrowRecordBatch(rows, nodes, body.encode(buffers), body.compression())) {
      writeRecordBatch(batch);
    }
  }
}
