package io.sparktensor.spark.sink;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.ImageEncoding;
import io.sparktensor.spark.format.write.Compression;
import io.sparktensor.spark.format.write.NpzEncoding;
import io.sparktensor.spark.format.write.SafetensorsEncoding;
import io.sparktensor.spark.row.TensorSchema;
import io.sparktensor.spark.row.input.SqlNumbers;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.apache.commons.lang3.EnumUtils;
import org.apache.spark.SparkUnsupportedOperationException;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.ArrowUtils;
import org.jspecify.annotations.Nullable;

/** The values of the option {@code format}, and which columns each can hold. */
enum OutputFormat {
  ARROW,
  NPZ,
  NPY,
  SAFETENSORS,
  WEBDATASET,
  PNG,
  JPEG,
  BMP,
  TIFF,
  ZARR;

  static OutputFormat of(@Nullable String text) {
    for (OutputFormat format : values()) {
      if (text != null
          && Stream.of(format.toString(), format.extension())
              .anyMatch(text.strip()::equalsIgnoreCase)) {
        return format;
      }
    }
    throw new TensorException("'" + text + "' cannot be written; use one of " + List.of(values()))
        .in("option format");
  }

  /** The first is the default. */
  List<Compression> compressions() {
    return switch (this) {
      case ARROW -> List.of(Compression.NONE, Compression.LZ4, Compression.ZSTD);
      case NPZ -> List.of(Compression.NONE, Compression.DEFLATE);
      case ZARR -> List.of(Compression.ZSTD, Compression.GZIP, Compression.NONE);
      case NPY, SAFETENSORS, WEBDATASET, PNG, JPEG, BMP, TIFF -> List.of(Compression.NONE);
    };
  }

  String extension() {
    return switch (this) {
      case WEBDATASET -> "tar";
      case JPEG -> "jpg";
      case TIFF -> "tif";
      default -> toString();
    };
  }

  /** Tells whether each row is a file. */
  boolean isImage() {
    return EnumUtils.isValidEnum(ImageEncoding.class, name());
  }

  /** Checks a write that Spark runs, file by file. */
  void check(StructType schema) {
    if (this == ZARR) {
      throw new TensorException(
          "format zarr needs a session with spark.sql.extensions=io.sparktensor.spark.TensorExtensions, or one given to install, and a write that is no stream; in a stream, use foreachBatch");
    }
    if (this == NPY && schema.size() != 1) {
      throw new TensorException(
          "an npy file holds one column, but there are %s: %s; select one, or use format npz"
              .formatted(schema.size(), List.of(schema.fieldNames())));
    }
    if (isImage() && (schema.size() != 1 || !TensorSchema.isReadable(schema.apply(0).dataType()))) {
      throw new TensorException(
          "an image file holds one tensor column, but the columns are %s; select it, name the others in partitionBy, or use format webdataset"
              .formatted(schema.toDDL()));
    }
    if (this == WEBDATASET) {
      ShardMember.of(schema);
    }
    for (StructField column : schema.fields()) {
      try {
        switch (this) {
          case ARROW -> checkArrowType(column.dataType());
          case NPY -> checkArrayType(column.dataType());
          case NPZ -> {
            checkArrayType(column.dataType());
            NpzEncoding.checkName(column.name());
          }
          case SAFETENSORS -> {
            checkArrayType(column.dataType());
            SafetensorsEncoding.checkName(column.name());
          }
          case WEBDATASET, PNG, JPEG, BMP, TIFF, ZARR -> {}
        }
      } catch (TensorException e) {
        throw e.in("column " + column.name());
      }
    }
  }

  private static void checkArrowType(DataType type) {
    try {
      ArrowUtils.toArrowSchema(new StructType().add("column", type), "UTC", true, false);
    } catch (SparkUnsupportedOperationException e) {
      throw new TensorException("arrow cannot hold " + type.sql() + "; cast or drop the column", e);
    }
  }

  private void checkArrayType(DataType type) {
    if (TensorSchema.isReadable(type) || SqlNumbers.isElement(type)) {
      return;
    }
    String wayOut =
        type instanceof DecimalType
            ? "cast it to DOUBLE or BIGINT"
            : "make it a tensor or a number, drop it, name it in partitionBy";
    throw new TensorException(
        "%s holds tensors, integers, floats and booleans, not %s; %s, or use format arrow"
            .formatted(this, type.sql(), wayOut));
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
