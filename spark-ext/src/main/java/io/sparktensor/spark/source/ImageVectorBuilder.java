package io.sparktensor.spark.source;

import io.sparktensor.gpu.batch.TensorColumnBuilder;
import io.sparktensor.gpu.image.ImageColumnBuilder;
import io.sparktensor.gpu.image.ImageFile;
import io.sparktensor.gpu.runtime.Context;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.row.TensorColumnVector;
import java.util.Objects;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;

/**
 * Collects the images of one batch. It decodes them, but for the JPEGs that the task's GPU will.
 */
final class ImageVectorBuilder implements AutoCloseable {
  private final Context context;
  private final ImageColumnBuilder images;

  ImageVectorBuilder(TensorFileScan scan, long expectedBytes) {
    this.context = scan.settings().context();
    this.images = new ImageColumnBuilder(context.memory(), expectedBytes);
  }

  /** Returns the builder for rows that need no decoding. */
  TensorColumnBuilder tensors() {
    return images.tensors();
  }

  /** Returns how many bytes the image has once it is decoded. */
  long append(ImageFile file, boolean mayDefer) {
    TensorType packed = images.tryPack(file, mayDefer ? context.jpegBytes() : 0);
    if (packed != null) {
      return packed.bytes();
    }
    HeapTensor image = Objects.requireNonNull(file.decode());
    tensors().append(image);
    return image.data().length;
  }

  /** Ends this builder's use. The caller closes the vector. */
  ColumnVector build(StructType fields) {
    return TensorColumnVector.ofImages(images.buildImages(), context.memory(), fields);
  }

  @Override
  public void close() {
    images.close();
  }
}
