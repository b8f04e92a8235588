package io.sparktensor.spark.sink;

import io.sparktensor.gpu.npy.NpyEncoding;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import org.jspecify.annotations.Nullable;

/** The types of one tensor column's rows in one file, where they must share a dtype and a rank. */
final class SeenTypes {
  /** Every format must state a type, even for a column without a single tensor. */
  private static final TensorType UNKNOWN = new TensorType(DType.FLOAT32, Shape.SCALAR);

  private final OutputFormat format;
  private @Nullable TensorType first;
  private boolean ragged;

  SeenTypes(OutputFormat format) {
    this.format = format;
  }

  void add(TensorType type) {
    if (first == null) {
      if (format == OutputFormat.NPY || format == OutputFormat.NPZ) {
        NpyEncoding.checkDtype(type.dtype());
      }
      first = type;
    } else if (type.dtype() != first.dtype()) {
      throw differing("dtype", type, "use tensor_cast, or write Parquet");
    } else if (type.shape().rank() != first.shape().rank()) {
      throw differing("rank", type, "use tensor_reshape, or write Parquet");
    } else if (!type.shape().equals(first.shape())) {
      if (format != OutputFormat.ARROW) {
        throw differing("shape", type, "use tensor_pad_to, or format arrow");
      }
      ragged = true;
    }
  }

  private TensorException differing(String property, TensorType type, String wayOut) {
    return new TensorException(
        "%s needs one %s for all rows, but there are both %s and %s; %s"
            .formatted(format, property, first, type, wayOut));
  }

  TensorType first() {
    return first == null ? UNKNOWN : first;
  }

  boolean known() {
    return first != null;
  }

  boolean ragged() {
    return ragged;
  }
}
