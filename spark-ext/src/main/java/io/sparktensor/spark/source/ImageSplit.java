package io.sparktensor.spark.source;

import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.gpu.image.Images;
import java.io.IOException;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.jspecify.annotations.Nullable;

/** The one row of an image file, which falls to the split that starts the file. */
final class ImageSplit implements SplitReader {
  private final TensorFileScan scan;
  private final PartitionedFile split;
  private final ByteSource file;
  private boolean done;

  /** Borrows {@code file}. */
  ImageSplit(TensorFileScan scan, PartitionedFile split, ByteSource file) {
    this.scan = scan;
    this.split = split;
    this.file = file;
    this.done = split.start() > 0;
  }

  @Override
  public @Nullable Vectors next() throws IOException {
    if (done) {
      return null;
    }
    done = true;
    return scan.vectors(split.toPath().toString(), split.toPath().getName(), 0, 1, this::image);
  }

  private ColumnVector image(StructType fields) throws IOException {
    String path = split.toPath().toString();
    try (ImageVectorBuilder image = new ImageVectorBuilder(scan, 0)) {
      // Spark can skip a damaged file only if the failure comes from this reader's own call.
      image.append(
          scan.options().image(Images.bytesOf(file), path), !scan.options().ignoreCorruptFiles());
      return image.build(fields);
    }
  }

  @Override
  public void close() {}
}
