package io.sparktensor.spark.exec;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.row.TaskError;
import io.sparktensor.spark.row.output.OutputRow;
import java.util.Arrays;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.array.ByteArrayMethods;
import org.jspecify.annotations.Nullable;

/** A batch's output rows while they wait for their results, which are NULL in them. */
final class PassedRows {
  private byte[] bytes = new byte[1024];
  private int[] ends = new int[64];
  private FileBlock[] files = new FileBlock[64];
  private @Nullable String[] arrays = new String[64];
  private long[] indices = new long[64];
  private int count;

  int count() {
    return count;
  }

  void clear() {
    count = 0;
  }

  void add(UnsafeRow row, FileBlock file, @Nullable String array, long index) {
    int start = start(count);
    int end = Math.addExact(start, row.getSizeInBytes());
    if (end > bytes.length) {
      long roomy = Math.min(bytes.length * 2L, ByteArrayMethods.MAX_ROUNDED_ARRAY_LENGTH);
      bytes = Arrays.copyOf(bytes, (int) Math.max(end, roomy));
    }
    if (count == ends.length) {
      ends = Arrays.copyOf(ends, count * 2);
      files = Arrays.copyOf(files, count * 2);
      arrays = Arrays.copyOf(arrays, count * 2);
      indices = Arrays.copyOf(indices, count * 2);
    }
    row.writeToMemory(bytes, (long) Platform.BYTE_ARRAY_OFFSET + start);
    files[count] = file;
    arrays[count] = array;
    indices[count] = index;
    ends[count++] = end;
  }

  void copyTo(int row, OutputRow output) {
    output.start(bytes, start(row), ends[row] - start(row));
  }

  /** Returns where a row was read from. Neighbours from one place share the object. */
  FileBlock file(int row) {
    return files[row];
  }

  /** Returns a row's error, with where the row came from. */
  TaskError error(int row, TensorException cause) {
    return new TaskError(cause, files[row].place(arrays[row], indices[row]));
  }

  private int start(int row) {
    return row == 0 ? 0 : ends[row - 1];
  }
}
