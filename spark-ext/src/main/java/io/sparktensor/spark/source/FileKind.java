package io.sparktensor.spark.source;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.ArrayFile;
import io.sparktensor.spark.format.ByteSource;
import io.sparktensor.spark.format.image.Images;
import java.io.IOException;
import java.util.Arrays;
import java.util.HexFormat;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.types.StructType;

/** The families of files, each with its own columns and reader. */
enum FileKind {
  ARRAYS,
  IMAGE,
  ARROW,
  PARQUET;

  /** Tells the kind from the first bytes. */
  static FileKind of(ByteSource file) throws IOException {
    if (ArrayFile.recognizes(file)) {
      return ARRAYS;
    }
    if (ArrowSplit.recognizes(file)) {
      return ARROW;
    }
    if (ParquetSplit.recognizes(file)) {
      return PARQUET;
    }
    if (Images.recognizes(file)) {
      return IMAGE;
    }
    throw unknown(
        "it starts with the bytes [%s]; option pathGlobFilter picks files"
            .formatted(
                HexFormat.ofDelimiter(" ")
                    .formatHex(file.read(0, (int) Math.min(8, file.size())).array())));
  }

  static TensorException unknown(String cause) {
    return new TensorException(
        "not a .npy, .npz, .safetensors, Arrow, Parquet or image file: " + cause);
  }

  static StructType schema(SparkSession session, FileStatus status, Configuration conf)
      throws IOException {
    try (ByteSource file = TaskFile.open(status.getPath(), status.getLen(), conf)) {
      return switch (of(file)) {
        case ARRAYS, IMAGE -> ArrayColumn.SCHEMA;
        case ARROW -> ArrowSplit.schema(file);
        case PARQUET -> ParquetSplit.schema(session, status, file);
      };
    } catch (TensorException e) {
      throw e.in(status.getPath().toString());
    }
  }

  /** The reader borrows {@code file}. */
  SplitReader reader(Scan scan, PartitionedFile split, ByteSource file) throws IOException {
    if (this == ARRAYS || this == IMAGE) {
      // Even a query of no columns must not count this file's rows among a table's.
      try {
        Arrays.stream(scan.dataSchema().fields()).forEach(ArrayColumn::of);
      } catch (TensorException e) {
        throw Mistakes.raise(e, split.toPath().toString());
      }
    }
    return switch (this) {
      case ARRAYS -> new ArraySplit(scan, split, file);
      case IMAGE -> new ImageSplit(scan, split, file);
      case ARROW -> new ArrowSplit(scan, split, file);
      case PARQUET -> new ParquetSplit(scan, split, file);
    };
  }
}
