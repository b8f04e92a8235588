package io.sparktensor.spark.source;

import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.gpu.image.Images;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.ArrayFile;
import io.sparktensor.spark.format.Shard;
import io.sparktensor.spark.format.UnsupportedFile;
import io.sparktensor.spark.format.geotiff.GeoTiffStore;
import java.io.IOException;
import java.util.HexFormat;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.execution.datasources.PartitionedFile;

/** The families of files, each with its own columns and reader. */
enum FileKind {
  ARRAYS,
  ARRAY_TABLE,
  /** HDF5 and NetCDF; and other arrays and TIFFs, when they are described or cut into tiles. */
  STORE,
  IMAGE,
  ARROW,
  PARQUET,
  SHARD;

  /** Tells whether a file brings its own columns. */
  boolean isTable() {
    return this != ARRAYS && this != STORE && this != IMAGE;
  }

  String description() {
    return switch (this) {
      case ARRAYS, STORE -> "arrays";
      case ARRAY_TABLE -> "arrays as columns";
      case IMAGE -> "images";
      case ARROW -> "Arrow files";
      case PARQUET -> "Parquet files";
      case SHARD -> "WebDataset shards";
    };
  }

  /** Returns the source's own options that have an effect on such files. */
  List<String> options() {
    return switch (this) {
      case ARRAYS -> List.of("name", "split", "verifyChecksum", "columns", "tile", "describe");
      case STORE ->
          List.of("name", "split", "tile", "decode", "describe", "verifyChecksum", "columns");
      case ARRAY_TABLE -> List.of("name", "split", "verifyChecksum", "columns", "mergeSchema");
      case IMAGE -> List.of("mode");
      case ARROW -> List.of("mergeSchema");
      case SHARD -> List.of("mergeSchema", "mode");
      case PARQUET -> ParquetSettings.OPTIONS.keySet().stream().sorted().toList();
    };
  }

  /** Tells the kind from the first bytes. */
  static FileKind of(ByteSource file, ReadOptions options) throws IOException {
    // A tar file starts with a member's name, which may look like any signature.
    if (file.size() % Shard.BLOCK_BYTES == 0 && Shard.recognizes(file)) {
      return SHARD;
    }
    if (ArrayFile.recognizes(file)) {
      return options.columns() ? ARRAY_TABLE : options.needsStore() ? STORE : ARRAYS;
    }
    if (ArrowSplit.recognizes(file)) {
      return ARROW;
    }
    if (ParquetSplit.recognizes(file)) {
      return PARQUET;
    }
    if (options.needsStore() && GeoTiffStore.recognizes(file)) {
      return STORE;
    }
    if (Images.recognizes(file)) {
      if (options.needsStore()) {
        throw UnsupportedFile.of(
            "of images, the options tile and describe read only TIFFs; tensor_tiles cuts the others");
      }
      return IMAGE;
    }
    // One that is gzipped or cut short has any length.
    if (Shard.recognizes(file)) {
      return SHARD;
    }
    if (Store.recognizes(file)) {
      refuseColumns(options);
      return STORE;
    }
    throw unknown(
        "it starts with the bytes [%s]; option pathGlobFilter picks files, and a Zarr store must be a path of load()"
            .formatted(
                HexFormat.ofDelimiter(" ")
                    .formatHex(file.read(0, (int) Math.min(8, file.size())).array())));
  }

  static void refuseColumns(ReadOptions options) {
    if (options.columns()) {
      throw UnsupportedFile.of(
          "option columns reads only .npy, .npz and .safetensors; read each array by name, and join them on index");
    }
  }

  static TensorException unknown(String cause) {
    return new TensorException(
        "not a .npy, .npz, .safetensors, HDF5, NetCDF, Arrow, Parquet, WebDataset or image file: "
            + cause);
  }

  static FileColumns columns(Path path, long size, Configuration conf, ReadOptions options)
      throws IOException {
    if (path.getName().equals("zarr.json")) {
      throw UnsupportedFile.of(
          "it belongs to a Zarr store, whose folder must be a path of load() or, in SQL, of a temporary view");
    }
    try (ByteSource file = TaskFile.open(path, size, conf)) {
      FileKind kind = of(file, options);
      return switch (kind) {
        case ARRAYS, STORE, IMAGE -> new FileColumns(kind, ArrayColumn.schema(options));
        case ARRAY_TABLE -> ArrayTable.columns(path, file, options);
        case ARROW -> new FileColumns(kind, ArrowSplit.schema(file));
        case PARQUET -> ParquetSplit.columns(path, file, conf);
        case SHARD -> new FileColumns(kind, ShardSplit.schema(file, options.mergeSchema()));
      };
    }
  }

  /** The reader borrows {@code file}. */
  SplitReader reader(TensorFileScan scan, PartitionedFile split, ByteSource file)
      throws IOException {
    if (!isTable()) {
      // Even a query of no columns must not count this file's rows among a table's.
      ArrayColumn.check(scan.dataSchema(), scan.options());
    }
    return switch (this) {
      case ARRAYS -> new ArraySplit(scan, split, file);
      case ARRAY_TABLE -> new ArrayTableSplit(scan, split, file);
      case STORE ->
          StoreSplit.of(scan, Store.ofFile(split.toPath(), file, scan.options()), Share.of(split));
      case IMAGE -> new ImageSplit(scan, split, file);
      case ARROW -> new ArrowSplit(scan, split, file);
      case PARQUET -> new ParquetSplit(scan, split, file);
      case SHARD -> new ShardSplit(scan, split, file);
    };
  }
}
