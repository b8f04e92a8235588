package io.sparktensor.spark.row.arrow;

import java.io.IOException;
import org.apache.spark.sql.execution.vectorized.WritableColumnVector;

/** Turns the values of one array into Spark's. */
interface Decoder {
  /** Appends the value at {@code index}, which is less than the array's length. */
  void append(long index, WritableColumnVector target) throws IOException;

  /** Appends the {@code count} values from {@code index} on. */
  default void appendAll(long index, int count, WritableColumnVector target) throws IOException {
    for (int added = 0; added < count; added++) {
      append(index + added, target);
    }
  }
}
