package io.sparktensor.spark.sink;

import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.catalyst.feed.TensorField;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * The rows of an Arrow file. They wait as Spark holds them, since only the last row settles whether
 * a tensor column has a fixed or a variable shape.
 */
final class ArrowContent implements FileContent {
  private static final int COPY_BYTES = 1 << 16;

  private final StructType schema;
  private final String timeZone;
  private final Spill spill;
  private final List<Column> tensorColumns = new ArrayList<>();
  private final byte[] copyBuffer = new byte[COPY_BYTES];
  private @Nullable UnsafeProjection toUnsafe;
  private long rows;
  private int longestRow;

  /** A tensor column. */
  record Column(String name, int ordinal, TensorField tensors, SeenTypes types) {}

  ArrowContent(StructType schema, String timeZone, Spills spills) {
    this.schema = schema;
    this.timeZone = timeZone;
    this.spill = spills.create();
    for (int ordinal = 0; ordinal < schema.size(); ordinal++) {
      if (OutputFormat.isTensor(schema.apply(ordinal).dataType())) {
        tensorColumns.add(
            new Column(
                schema.apply(ordinal).name(),
                ordinal,
                new TensorField(schema, ordinal),
                new SeenTypes(OutputFormat.ARROW)));
      }
    }
  }

  @Override
  public void add(InternalRow given) throws IOException {
    UnsafeRow row = unsafe(given);
    for (Column column : tensorColumns) {
      try {
        TensorType type = column.tensors().read(row);
        if (type != null) {
          column.types().add(type);
        }
      } catch (TensorException e) {
        throw e.in("column " + column.name());
      }
    }
    DataOutputStream output = spill.output();
    output.writeInt(row.getSizeInBytes());
    row.writeToStream(output, copyBuffer);
    longestRow = Math.max(longestRow, row.getSizeInBytes());
    rows++;
  }

  private UnsafeRow unsafe(InternalRow row) {
    if (row instanceof UnsafeRow unsafe) {
      return unsafe;
    }
    if (toUnsafe == null) {
      toUnsafe = UnsafeProjection.create(schema);
    }
    return toUnsafe.apply(row);
  }

  @Override
  public void writeTo(OutputStream output) throws IOException {
    byte[] bytes = new byte[longestRow];
    UnsafeRow row = new UnsafeRow(schema.size());
    try (DataInputStream input = spill.read();
        Scope scope = new Scope()) {
      ArrowBatches batches = new ArrowBatches(schema, tensorColumns, timeZone, output, scope);
      for (long index = 0; index < rows; index++) {
        int length = input.readInt();
        input.readFully(bytes, 0, length);
        row.pointTo(bytes, length);
        batches.add(row);
      }
      batches.finish();
    }
  }
}
