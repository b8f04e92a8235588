package io.sparktensor.spark.source;

import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.batch.TensorColumnBuilder;
import io.sparktensor.gpu.npy.ArrayRows;
import io.sparktensor.gpu.npy.StoredArray;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.TensorType;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.commons.lang3.function.FailableRunnable;
import org.apache.spark.SparkEnv;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.util.Utils;

/** Reads a range of one array's rows into Spark's vectors. Its errors name the array. */
final class ArrayVectors implements Closeable {
  private final TensorFileScan scan;
  private final String subject;
  private final StoredArray array;
  private final ArrayRows rows;
  private long end;

  /** A checksum covers the whole array, so only the range with the first row checks it. */
  private boolean verifies;

  private boolean readData;

  /** Borrows {@code array}. {@code subject} names it in errors. */
  ArrayVectors(TensorFileScan scan, String subject, StoredArray array, long batchBytes) {
    this.scan = scan;
    this.subject = subject;
    this.array = array;
    try {
      rows = new ArrayRows(array, scan.options().split(), batchBytes, ArrayVectors::localFolder);
    } catch (TensorException e) {
      throw e.in(subject);
    }
  }

  static Path localFolder() {
    return Path.of(Utils.getLocalDir(SparkEnv.get().conf()));
  }

  ArrayRows rows() {
    return rows;
  }

  /** Says which rows will be asked for. */
  void limitTo(long first, long end) {
    this.end = end;
    this.verifies = first == 0 && scan.options().verifyChecksum();
  }

  /** Gives these fields of each row's tensor. */
  ColumnVector tensors(long first, int count, StructType fields) {
    return scan.tensors(count, row -> rows.type(), () -> column(first, count), fields)
        .from(subject, row -> first + row);
  }

  /** Gives rows of rank 0 as {@link ArrayNumbers}. */
  ColumnVector numbers(long first, int count) {
    ByteBuffer elements =
        ByteBuffer.allocate(rows.type().bytes() * count).order(ByteOrder.LITTLE_ENDIAN);
    read(first, count, elements);
    return ArrayNumbers.vector(array.dtype(), elements, count);
  }

  /** The caller closes the column. */
  private TensorColumn column(long first, int count) {
    long bytes = (long) rows.type().bytes() * count;
    try (TensorColumnBuilder builder =
        new TensorColumnBuilder(scan.settings().context().memory(), bytes)) {
      builder.skip((int) Math.min(rows.gapBefore(first), (TensorType.MAX_BYTES - bytes) & -8));
      read(first, count, builder.appendMany(rows.type(), count));
      return builder.build();
    }
  }

  private void read(long first, int count, ByteBuffer target) {
    naming(() -> rows.read(first, count, target));
    readData = true;
    if (first + count == end) {
      verify();
    }
  }

  /** Checks the checksum, if any row was read. Call it after the last batch. */
  void verify() {
    if (verifies && readData) {
      naming(array.source()::verify);
    }
  }

  private void naming(FailableRunnable<IOException> reading) {
    try {
      reading.run();
    } catch (TensorException e) {
      throw e.in(subject);
    } catch (IOException e) {
      throw ExceptionUtils.asRuntimeException(e);
    }
  }

  @Override
  public void close() throws IOException {
    rows.close();
  }
}
