package io.sparktensor.spark.source;

import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.ArrayFile;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Goes through the arrays of a file that reach into a split. */
final class ArraySplit implements SplitReader {
  private final TensorFileScan scan;
  private final PartitionedFile split;
  private final ByteSource bytes;
  private final Scope file = new Scope();
  private @Nullable Iterator<ArrayFile.Entry> entries;
  private @Nullable ArrayBatches array;

  ArraySplit(TensorFileScan scan, PartitionedFile split, ByteSource bytes) {
    this.bytes = bytes;
    this.scan = scan;
    this.split = split;
  }

  @Override
  public @Nullable Vectors next() throws IOException {
    if (entries == null) {
      entries =
          open().stream()
              .filter(this::reachesIntoSplit)
              .filter(entry -> scan.rowFilter().mayWant(entry.name()))
              .iterator();
    }
    while (array != null || entries.hasNext()) {
      if (array == null) {
        array = open(entries.next());
        continue;
      }
      Vectors vectors = array.next();
      if (vectors != null) {
        return vectors;
      }
      closeArray();
    }
    return null;
  }

  private List<ArrayFile.Entry> open() throws IOException {
    return scan.options().pick(file.own(ArrayFile.open(bytes, split.toPath().getName())));
  }

  /** Returns null for an array that is skipped, which does not cost the file its other arrays. */
  private @Nullable ArrayBatches open(ArrayFile.Entry entry) throws IOException {
    try {
      return new ArrayBatches(scan, split, entry);
    } catch (TensorException e) {
      if (!scan.options().ignoreCorruptFiles()) {
        throw e;
      }
      LoggerFactory.getLogger(ArraySplit.class).warn("Skipped {}", e.getMessage());
      return null;
    }
  }

  private boolean reachesIntoSplit(ArrayFile.Entry entry) {
    return entry.start() < split.start() + split.length()
        && entry.start() + entry.length() > split.start();
  }

  private void closeArray() {
    if (array != null) {
      array.close();
      array = null;
    }
  }

  @Override
  public void close() {
    try (file) {
      closeArray();
    }
  }
}
