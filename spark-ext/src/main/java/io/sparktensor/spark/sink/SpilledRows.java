package io.sparktensor.spark.sink;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;

/** Rows that wait on the local disk, as Spark holds them. */
final class SpilledRows {
  private static final int COPY_BYTES = 1 << 16;

  private final int columns;
  private final Spill spill;
  private final byte[] copyBuffer = new byte[COPY_BYTES];
  private long rows;
  private int longestRow;

  /** Borrows {@code spill}. */
  SpilledRows(int columns, Spill spill) {
    this.columns = columns;
    this.spill = spill;
  }

  void add(UnsafeRow row) throws IOException {
    DataOutputStream output = spill.output();
    output.writeInt(row.getSizeInBytes());
    row.writeToStream(output, copyBuffer);
    longestRow = Math.max(longestRow, row.getSizeInBytes());
    rows++;
  }

  void copyTo(ArrowBatches target) throws IOException {
    byte[] bytes = new byte[longestRow];
    UnsafeRow row = new UnsafeRow(columns);
    try (DataInputStream input = spill.read()) {
      for (long index = 0; index < rows; index++) {
        int length = input.readInt();
        input.readFully(bytes, 0, length);
        row.pointTo(bytes, length);
        target.add(row);
      }
    }
  }
}
