package io.sparktensor.spark.sink;

import io.sparktensor.gpu.image.ImageEncoder;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.ImageEncoding;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.spark.row.input.HeapTensors;
import java.io.Closeable;
import java.io.IOException;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * The rows of one tensor column as image files. The first takes the path that Spark gave, and the
 * others lie beside it, where the task's commit finds them too.
 */
final class ImageContent implements FileContent {
  private final StructField column;
  private final WriteOptions options;
  private final OutputFile first;
  private long rows;

  ImageContent(StructType schema, WriteOptions options, OutputFile first) {
    this.column = schema.apply(0);
    this.options = options;
    this.first = first;
  }

  @Override
  public void add(InternalRow row) throws IOException {
    byte[] image;
    try {
      HeapTensor tensor =
          row.isNullAt(0)
              ? null
              : HeapTensors.read(row.get(0, column.dataType()), column.dataType());
      if (tensor == null) {
        throw new TensorException("an image file cannot hold NULL; filter those rows out");
      }
      image =
          ImageEncoder.encode(
              tensor, ImageEncoding.of(options.format().toString()), options.quality());
    } catch (TensorException e) {
      throw e.in("column " + column.name());
    }
    OutputFile file =
        rows == 0
            ? first
            : first.sibling(first.numberedName(rows) + "." + options.format().extension());
    rows++;
    try (Closeable written = file::finish) {
      file.output().write(image);
    }
  }

  @Override
  public void finish() {}
}
