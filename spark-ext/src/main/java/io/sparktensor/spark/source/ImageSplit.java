package io.sparktensor.spark.source;

import io.sparktensor.gpu.batch.TensorColumnBuilder;
import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.gpu.image.Images;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.spark.row.TensorColumnVector;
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
    HeapTensor image;
    try {
      byte[] bytes = Images.bytesOf(file);
      image =
          scan.options().modeChosen()
              ? Images.decode(bytes, scan.options().mode())
              : Images.decodeInDefaultMode(bytes, split.toPath()::toString);
    } catch (TensorException e) {
      throw e.in(split.toPath().toString());
    }
    try (TensorColumnBuilder builder =
        new TensorColumnBuilder(scan.settings().context().memory(), image.data().length)) {
      builder.append(image);
      return new TensorColumnVector(builder.build(), fields);
    }
  }

  @Override
  public void close() {}
}
