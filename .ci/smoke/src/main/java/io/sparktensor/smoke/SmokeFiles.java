package io.sparktensor.smoke;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** The data source's part of the smoke job. The expected sums are NumPy's. */
final class SmokeFiles {
  private final SparkSession spark;
  private final Path repository;
  private final Path folder;

  SmokeFiles(SparkSession spark, Path repository, Path folder) {
    this.spark = spark;
    this.repository = repository;
    this.folder = folder;
  }

  void read() throws IOException {
    Path inputs = Files.createDirectories(folder.resolve("inputs"));
    Path resources = repository.resolve("spark-ext/src/test/resources");
    Path images = repository.resolve("gpu-core/src/test/resources/images/samples.zip");
    try (FileSystem samples = FileSystems.newFileSystem(images)) {
      for (String name : List.of("RGB.png", "RGB.png.RGB.npy", "RGB.tiff", "RGBA.webp")) {
        Files.copy(samples.getPath(name), inputs.resolve(name));
      }
    }
    Files.copy(repository.resolve("examples/data/digits.npz"), inputs.resolve("digits.npz"));
    Files.write(inputs.resolve("small.safetensors"), safetensors());
    Dataset<Row> arrays = sums(load(inputs));
    Expect.rows(
        arrays,
        "RGB.png 155135",
        "RGB.png.RGB 155135",
        "RGB.tiff 155135",
        "RGBA.webp 155135",
        "images 561718",
        "labels 8070",
        "small 321");
    Expect.counted(arrays, "TensorExec", "jvmBatches");

    // PyArrow wrote these, with types that older versions of Arrow and Spark have no vector for.
    Expect.rows(
        load(resources.resolve("arrow/values-lz4.arrows")).select("view", "float16", "nothing"),
        "longer than twelve bytes -1.5 null",
        "null null null",
        "short Infinity null");
    Expect.rows(
        load(resources.resolve("arrow/counted-zstd.arrow"))
            .where("id = 13")
            .selectExpr("tensor_item(tensor_sum(varied), 'bigint')"),
        "78");
  }

  private static byte[] safetensors() {
    byte[] header =
        "{\"small\":{\"dtype\":\"I16\",\"shape\":[3],\"data_offsets\":[0,6]}}"
            .getBytes(StandardCharsets.UTF_8);
    ByteBuffer file = ByteBuffer.allocate(8 + header.length + 6).order(ByteOrder.LITTLE_ENDIAN);
    file.putLong(header.length).put(header).asShortBuffer().put(new short[] {1, 20, 300});
    return file.array();
  }

  void write() {
    Dataset<Row> rows = spark.table("rows");
    Path parquet = folder.resolve("parquet");
    Path arrow = folder.resolve("arrow");
    rows.write().parquet(parquet.toString());
    rows.write().format("tensor").save(arrow.toString());
    Expect.failure(
        () ->
            rows.write()
                .format("tensor")
                .option("format", "x")
                .mode("overwrite")
                .save(arrow.toString()),
        "format",
        "safetensors");
    Expect.rows(
        load(parquet, arrow).selectExpr("id", "tensor_item(tensor_sum(t))"),
        "0 15.0",
        "0 15.0",
        "1 16.0",
        "1 16.0",
        "2 17.0",
        "2 17.0");

    Path npy = folder.resolve("npy");
    Path npz = folder.resolve("npz");
    Path safetensors = folder.resolve("safetensors");
    for (Path output : List.of(npy, npz, safetensors)) {
      String format = output.getFileName().toString();
      rows.select("t").write().format("tensor").option("format", format).save(output.toString());
    }
    Expect.rows(
        load(npy, npz, safetensors)
            .where("index = 2")
            .selectExpr("substring_index(path, '.', -1)", "tensor_item(tensor_sum(tensor))"),
        "npy 17.0",
        "npz 17.0",
        "safetensors 17.0");
  }

  void stores() {
    // h5py wrote arange(12).reshape(3, 4) as g/x, in chunks of 2x2 with LZF.
    DataFrameReader tiles = spark.read().format("tensor").option("tile", "-1,2");
    Dataset<Row> counts = tiles.load(repository.resolve(".ci/smoke/counts.h5").toString());
    Expect.rows(sums(counts.where("origin[1] = 2")), "g/x 39");

    // The coordinate has too few axes for these tiles, so the filter must reach the scan.
    String store = folder.resolve("counts.zarr").toString();
    counts
        .selectExpr("'x' AS name", "origin", "tensor")
        .write()
        .format("tensor")
        .options(Map.of("format", "zarr", "dimensions", "a,b", "coordinates", "{\"a\": [1, 2, 3]}"))
        .save(store);
    Expect.rows(sums(tiles.load(store).where("name = 'x' AND origin[1] = 0")), "x 27");
  }

  private static Dataset<Row> sums(Dataset<Row> arrays) {
    return arrays
        .selectExpr("name", "tensor_item(tensor_sum(tensor), 'bigint') AS total")
        .groupBy("name")
        .sum("total");
  }

  private Dataset<Row> load(Path... paths) {
    return spark
        .read()
        .format("tensor")
        .load(List.of(paths).stream().map(Path::toString).toArray(String[]::new));
  }
}
