package io.sparktensor.spark.source;

import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.batch.TensorColumnBuilder;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.gpu.npy.ArrayRows;
import io.sparktensor.gpu.npy.StoredArray;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.format.ArrayFile;
import io.sparktensor.spark.row.TensorColumnVector;
import io.sparktensor.spark.row.TensorSchema;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.commons.lang3.function.FailableRunnable;
import org.apache.spark.SparkEnv;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.Utils;
import org.jspecify.annotations.Nullable;

/** The batches of one array that fall to a split. Its errors name the file and the array. */
final class ArrayBatches implements SplitReader {
  private final TensorFileScan scan;
  private final String subject;
  private final String path;
  private final String name;
  private final Scope owned = new Scope();
  private final StoredArray array;
  private final ArrayRows rows;
  private final long end;

  /** A checksum covers the whole array, so only the split with the first row checks it. */
  private final boolean verifies;

  private long next;
  private boolean readData;

  ArrayBatches(TensorFileScan scan, PartitionedFile split, ArrayFile.Entry entry)
      throws IOException {
    String file = split.toPath().toString();
    boolean isWholeFile = entry.length() == split.fileSize();
    this.scan = scan;
    this.subject = isWholeFile ? file : "%s, array '%s'".formatted(file, entry.name());
    this.path = file;
    this.name = entry.name();
    try (Scope opening = new Scope()) {
      this.array = opening.own(entry.opener().open());
      long batchBytes = scan.settings().options().batchBytes();
      this.rows =
          new ArrayRows(array, scan.options().split(), batchBytes, ArrayBatches::localFolder);
      opening.release();
    } catch (TensorException e) {
      throw e.in(subject);
    }
    owned.own(array);
    owned.own(rows);
    this.next = rowsBefore(split.start(), entry);
    this.end = rowsBefore(split.start() + split.length(), entry);
    this.verifies = next == 0 && scan.options().verifyChecksum();
  }

  private static Path localFolder() {
    return Path.of(Utils.getLocalDir(SparkEnv.get().conf()));
  }

  /**
   * Shares the rows out in proportion to the array's bytes, so that the splits of a file agree
   * without talking. Rows that cannot be shared go to the split in which the array starts.
   */
  private long rowsBefore(long position, ArrayFile.Entry entry) {
    long passed = position - entry.start();
    if (passed <= 0) {
      return 0;
    }
    if (passed >= entry.length() || !rows.isSplittable()) {
      return rows.count();
    }
    return BigDecimal.valueOf(rows.count())
        .multiply(BigDecimal.valueOf(passed))
        .divide(BigDecimal.valueOf(entry.length()), RoundingMode.CEILING)
        .longValueExact();
  }

  @Override
  public @Nullable Vectors next() throws IOException {
    if (next == end) {
      if (readData) {
        verify();
      }
      return null;
    }
    long first = next;
    int count = (int) Math.min(rows.batchRows(), end - first);
    next += count;
    return scan.vectors(
        path, name, first, count, fields -> tensors(first, count, fields).from(subject, first));
  }

  private TensorColumnVector tensors(long first, int count, StructType fields) {
    // Spark can skip a damaged file only if the failure comes from this reader's own call.
    return scan.options().ignoreCorruptFiles()
            && fields.getFieldIndex(TensorSchema.DATA).isDefined()
        ? new TensorColumnVector(read(first, count), fields)
        : TensorColumnVector.deferred(row -> rows.type(), count, () -> read(first, count), fields);
  }

  /** The caller closes the column. */
  private TensorColumn read(long first, int count) {
    long bytes = (long) rows.type().bytes() * count;
    try (TensorColumnBuilder builder =
        new TensorColumnBuilder(scan.settings().context().memory(), bytes)) {
      builder.skip((int) Math.min(rows.gapBefore(first), (TensorType.MAX_BYTES - bytes) & -8));
      ByteBuffer target = builder.appendMany(rows.type(), count);
      naming(() -> rows.read(first, count, target));
      readData = true;
      if (first + count == end) {
        verify();
      }
      return builder.build();
    }
  }

  private void verify() {
    if (verifies) {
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
  public void close() {
    owned.close();
  }
}
