package io.sparktensor.spark.source;

import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.gpu.memory.Scope;
import java.io.IOException;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.jspecify.annotations.Nullable;

/** Opens a split's file, and leaves the rest to the reader of its kind. */
final class AnySplit implements SplitReader {
  private final TensorFileScan scan;
  private final PartitionedFile split;
  private final Scope owned = new Scope();
  private @Nullable SplitReader reader;

  AnySplit(TensorFileScan scan, PartitionedFile split) {
    this.scan = scan;
    this.split = split;
  }

  @Override
  public @Nullable Vectors next() throws IOException {
    if (reader == null) {
      ByteSource file = owned.own(TaskFile.open(split.toPath(), split.fileSize(), scan.conf()));
      reader = owned.own(FileKind.of(file).reader(scan, split, file));
    }
    return reader.next();
  }

  @Override
  public void close() {
    owned.close();
  }
}
