package io.sparktensor.spark.source;

import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.gpu.npy.ArrayRows;
import io.sparktensor.gpu.npy.StoredArray;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.ArrayFile;
import java.io.IOException;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.jspecify.annotations.Nullable;

/** The batches of one array that fall to a split. Its errors name the file and the array. */
final class ArrayBatches implements SplitReader {
  private final TensorFileScan scan;
  private final String path;
  private final String name;
  private final Scope owned = new Scope();
  private final ArrayVectors vectors;
  private final long end;
  private long next;

  ArrayBatches(TensorFileScan scan, PartitionedFile split, ArrayFile.Entry entry)
      throws IOException {
    this.scan = scan;
    this.path = split.toPath().toString();
    this.name = entry.name();
    boolean isWholeFile = entry.length() == split.fileSize();
    String subject = isWholeFile ? path : subject(path, name);
    try (Scope opening = new Scope()) {
      StoredArray array = opening.own(open(entry, subject));
      this.vectors = new ArrayVectors(scan, subject, array, scan.settings().options().batchBytes());
      opening.release();
      owned.own(array);
    }
    owned.own(vectors);
    ArrayRows rows = vectors.rows();
    Share share =
        Share.of(split).within(entry.start(), entry.length()).of(rows.count(), rows.isSplittable());
    this.next = share.start();
    this.end = share.end();
    vectors.limitTo(next, end);
  }

  /** Returns what errors call one of the arrays at a path. */
  static String subject(String path, String name) {
    return "%s, array '%s'".formatted(path, name);
  }

  /** The caller closes the array. */
  static StoredArray open(ArrayFile.Entry entry, String subject) throws IOException {
    try {
      return entry.opener().open();
    } catch (TensorException e) {
      throw e.in(subject);
    }
  }

  @Override
  public @Nullable Vectors next() throws IOException {
    if (next == end) {
      vectors.verify();
      return null;
    }
    long first = next;
    int count = (int) Math.min(vectors.rows().batchRows(), end - first);
    next += count;
    return scan.vectors(path, name, first, count, fields -> vectors.tensors(first, count, fields));
  }

  @Override
  public void close() {
    owned.close();
  }
}
