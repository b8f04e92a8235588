package io.sparktensor.spark.source;

import io.sparktensor.gpu.batch.TensorColumnBuilder;
import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.gpu.image.Images;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.spark.row.TensorColumnVector;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.execution.vectorized.ConstantColumnVector;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.unsafe.types.UTF8String;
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
    try (Scope scope = new Scope()) {
      List<ColumnVector> vectors = new ArrayList<>();
      for (ArrayColumn column : scan.columns()) {
        ColumnVector vector =
            switch (column) {
              case PATH -> text(split.toPath().toString());
              case NAME -> text(split.toPath().getName());
              case INDEX -> zero();
              case TENSOR -> image((StructType) scan.schema().apply(vectors.size()).dataType());
            };
        vectors.add(scope.own(vector));
      }
      scope.release();
      return new Vectors(1, vectors);
    }
  }

  private static ColumnVector text(String text) {
    ConstantColumnVector vector = new ConstantColumnVector(1, DataTypes.StringType);
    vector.setUtf8String(UTF8String.fromString(text));
    return vector;
  }

  private static ColumnVector zero() {
    ConstantColumnVector vector = new ConstantColumnVector(1, DataTypes.LongType);
    vector.setLong(0);
    return vector;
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
