package io.sparktensor.spark.source;

import static io.sparktensor.spark.format.NumpyFiles.noise;
import static io.sparktensor.spark.format.NumpyFiles.npy;
import static io.sparktensor.spark.format.NumpyFiles.npz;
import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.spark.Tensor;
import io.sparktensor.spark.testing.Plans;
import io.sparktensor.spark.testing.TestSpark;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What all array stores share: tiles, descriptions, filters and the division among tasks. */
class TilesTest {
  private static final int WIDTH = 2;

  @TempDir Path folder;
  private final SparkSession spark = TestSpark.on("jvm");

  private DataFrameReader reader() {
    return spark.read().format("tensor");
  }

  private static int count(int[] shape) {
    return Arrays.stream(shape).reduce(1, Math::multiplyExact);
  }

  private static int[] place(int number, int[] shape) {
    int[] place = new int[shape.length];
    for (int axis = shape.length - 1, rest = number; axis >= 0; rest /= shape[axis--]) {
      place[axis] = rest % shape[axis];
    }
    return place;
  }

  private static int[] grid(int[] shape, int[] cell) {
    return IntStream.range(0, shape.length).map(a -> (shape[a] + cell[a] - 1) / cell[a]).toArray();
  }

  /** Cuts a box out element by element. What lies past an edge is zero. */
  private static byte[] cut(byte[] values, int[] shape, int[] origin, int[] lengths) {
    ByteArrayOutputStream box = new ByteArrayOutputStream();
    for (int number = 0; number < count(lengths); number++) {
      int[] place = place(number, lengths);
      int at = 0;
      boolean isInside = true;
      for (int axis = 0; axis < shape.length; axis++) {
        at = at * shape[axis] + origin[axis] + place[axis];
        isInside &= origin[axis] + place[axis] < shape[axis];
      }
      box.write(isInside ? values : new byte[WIDTH], isInside ? at * WIDTH : 0, WIDTH);
    }
    return box.toByteArray();
  }

  private static int[] origin(int number, int[] shape, int[] cell) {
    int[] place = place(number, grid(shape, cell));
    return IntStream.range(0, shape.length).map(axis -> place[axis] * cell[axis]).toArray();
  }

  private static String joined(String separator, int[] numbers) {
    return Arrays.stream(numbers).mapToObj(String::valueOf).collect(Collectors.joining(separator));
  }

  private Path emptyZarr(String name, String shape, String chunks) throws IOException {
    Path store = Files.createDirectories(folder.resolve(name));
    Files.writeString(
        store.resolve(".zarray"),
        """
        {"zarr_format": 2, "shape": [%s], "chunks": [%s], "dtype": "<i2", "order": "C",
         "compressor": null, "filters": null, "fill_value": 7}"""
            .formatted(shape, chunks));
    return store;
  }

  private Path zarr(String name, byte[] values, int[] shape, int[] chunk) throws IOException {
    Path store = emptyZarr(name, joined(",", shape), joined(",", chunk));
    int[] grid = grid(shape, chunk);
    for (int number = 0; number < count(grid); number++) {
      Files.write(
          store.resolve(joined(".", place(number, grid))),
          cut(values, shape, origin(number, shape, chunk), chunk));
    }
    return store;
  }

  private static List<String> tiles(byte[] values, int[] shape, int[] tile) {
    List<String> rows = new ArrayList<>();
    for (int index = 0; index < count(grid(shape, tile)); index++) {
      int[] origin = origin(index, shape, tile);
      int[] lengths =
          IntStream.range(0, shape.length)
              .map(axis -> Math.min(tile[axis], shape[axis] - origin[axis]))
              .toArray();
      rows.add(text(index, Arrays.toString(origin), lengths, cut(values, shape, origin, lengths)));
    }
    return rows;
  }

  private static String text(long index, String origin, int[] shape, byte[] data) {
    return index + origin + Arrays.toString(shape) + HexFormat.of().formatHex(data);
  }

  private static List<String> texts(Dataset<Row> rows) {
    return rows.select("index", "origin", "tensor").collectAsList().stream()
        .sorted((a, b) -> Long.compare(a.getLong(0), b.getLong(0)))
        .map(
            row -> {
              Tensor tensor = Tensor.fromRow(row.getStruct(2));
              return text(
                  row.getLong(0), row.getList(1).toString(), tensor.shape(), tensor.toBytes());
            })
        .toList();
  }

  @SuppressWarnings("deprecation") // Spark takes a task's input bytes from these statistics.
  private static long bytesRead(Runnable query) {
    FileSystem.Statistics statistics = FileSystem.getStatistics("file", RawLocalFileSystem.class);
    long before = statistics.getBytesRead();
    query.run();
    return statistics.getBytesRead() - before;
  }

  @Test
  void randomTilesOfEveryLayoutAreThoseCutByHand() throws IOException {
    Random random = new Random(16);
    for (int round = 0; round < Integer.getInteger("rounds", 40); round++) {
      int rank = 1 + random.nextInt(3);
      int[] shape = random.ints(rank, 1, rank == 1 ? 900 : rank == 2 ? 90 : 24).toArray();
      int[] chunk = Arrays.stream(shape).map(n -> n / 6 + 1 + random.nextInt(n)).toArray();
      int[] tile =
          Arrays.stream(shape).map(n -> 1 + random.nextInt(1 + random.nextInt(n + 2))).toArray();
      byte[] values = noise(count(shape) * WIDTH);
      byte[] npy = npy(random.nextBoolean() ? "<i2" : ">i2", random.nextBoolean(), values, shape);
      Path path =
          switch (round % 4) {
            case 0 -> Files.write(folder.resolve(round + ".npy"), npy);
            case 1 ->
                Files.write(
                    folder.resolve(round + ".npz"),
                    npz(random.nextBoolean(), Map.of("a.npy", npy)));
            default -> zarr(round + ".zarr", values, shape, chunk);
          };
      spark
          .conf()
          .set("spark.sql.files.maxPartitionBytes", values.length / (1 + random.nextInt(5)) + 200);
      spark.conf().set("spark.tensor.batchBytes", 1 + random.nextInt(values.length / 3 + 1));
      List<String> expected = tiles(values, shape, tile);
      int from = random.nextBoolean() ? 0 : random.nextInt(shape[rank - 1]);
      int skipped = random.nextInt(expected.size());
      List<String> wanted =
          IntStream.range(0, expected.size())
              .filter(index -> index != skipped && origin(index, shape, tile)[rank - 1] >= from)
              .mapToObj(expected::get)
              .toList();
      Dataset<Row> rows = reader().option("tile", joined(",", tile)).load(path.toString());
      assertThat(
              texts(
                  rows.where(
                      "index != %s AND origin[%s] >= %s".formatted(skipped, rank - 1, from))))
          .as("round %s", round)
          .isEqualTo(wanted);
    }
  }

  /** The last two cut across every chunk, so that the tasks must share them. */
  @ParameterizedTest
  @CsvSource({
    "8 16 16, 8 16 16",
    "8 16 16, 1 64 64",
    "8 16 16, 64 8 8",
    "2 2 64, 3 3 64",
    "8 16 16, 7 15 15",
    "1 64 64, 64 8 8"
  })
  void manyTasksReadEachChunkAboutOnce(String chunks, String lengths) throws IOException {
    int[] shape = {64, 64, 64};
    int[] tile = Arrays.stream(lengths.split(" ")).mapToInt(Integer::parseInt).toArray();
    byte[] values = noise(count(shape) * WIDTH);
    int[] chunk = Arrays.stream(chunks.split(" ")).mapToInt(Integer::parseInt).toArray();
    Path store = zarr("a.zarr", values, shape, chunk);
    spark.conf().set("spark.sql.files.maxPartitionBytes", values.length / 8);
    spark.conf().set("spark.tensor.batchBytes", 16384);
    Dataset<Row> rows = reader().option("tile", joined(",", tile)).load(store.toString());
    assertThat(rows.rdd().getNumPartitions()).isEqualTo(8);
    List<String> expected = tiles(values, shape, tile);
    assertThat(bytesRead(() -> assertThat(texts(rows)).isEqualTo(expected)))
        .isBetween((long) values.length, values.length * 21L / 20);
    assertThat(bytesRead(rows::count)).isLessThan(10_000);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          index = 5                                  | 1
          index IN (0, 15)                           | 2
          index < 3 OR 14 <= index                   | 5
          NOT (index BETWEEN 1 AND 14)               | 2
          origin[0] = 128                            | 4
          origin[0] > 0 AND element_at(origin, 2) < 256 | 6
          origin = array(128L, 256L)                 | 1
          origin != array(128L, 256L)                | 15
          origin[1] IN (0, 1, 384) AND index < 8     | 4
          name LIKE 'a%' AND index > 13              | 2
          name = 'b' OR index = 3                    | 1
          name = 'b'                                 | 0
          index > 9223372036854775806                | 0
          """)
  void filtersSkipChunks(String condition, int chunks) throws IOException {
    int[] shape = {512, 512};
    int[] chunk = {128, 128};
    Path store = zarr("a.zarr", noise(count(shape) * WIDTH), shape, chunk);
    Dataset<Row> rows = reader().option("tile", "128,128").load(store.toString());
    Dataset<Row> all = spark.createDataFrame(rows.collectAsList(), rows.schema());
    List<String> expected = texts(all.where(condition));
    assertThat(expected).hasSize(chunks);
    long bytes = bytesRead(() -> assertThat(texts(rows.where(condition))).isEqualTo(expected));
    assertThat(bytes / count(chunk) / WIDTH).isEqualTo(chunks);
  }

  @ParameterizedTest
  @ValueSource(strings = {"origin[0] = 512", "index = 2"})
  void filtersSkipTheBytesOfFilesToo(String condition) throws IOException {
    byte[] values = noise(1024 * 1024 * WIDTH);
    Path file = Files.write(folder.resolve("a.npy"), npy("<i2", false, values, 1024, 1024));
    Dataset<Row> rows = reader().option("tile", "256,-1").load(file.toString()).where(condition);
    assertThat(bytesRead(() -> assertThat(rows.collectAsList()).hasSize(1)))
        .isBetween(values.length / 4L, values.length / 3L);
  }

  @Test
  void aVastStoreIsPlannedFromItsMetadata() throws IOException {
    Path store = emptyZarr("vast.zarr", "1000000, 100000, 1000", "10, 100, 100");
    Dataset<Row> rows =
        reader()
            .option("tile", "10,100,100")
            .load(store.toString())
            .where("origin[0] = 999990 AND origin[1] BETWEEN 200 AND 300 AND origin[2] = 900");
    assertThat(rows.selectExpr("index", "tensor_item(tensor_max(tensor))").collectAsList())
        .map(row -> row.mkString(" "))
        .containsExactly("999990029 7.0", "999990039 7.0");
  }

  @Test
  void aStoresBatchesReachTheOperatorAsTheyAre() throws IOException {
    Dataset<Row> sums =
        reader()
            .load(emptyZarr("a.zarr", "4, 3", "2, 2").toString())
            .where("index > 0")
            .selectExpr("tensor_item(tensor_sum(tensor))", "index");
    assertThat(sums.collectAsList())
        .map(row -> row.mkString(" "))
        .containsExactly("21.0 1", "21.0 2", "21.0 3");
    assertThat(Plans.nodes(sums)).map(Plans::name).doesNotContain("ColumnarToRowExec");
  }

  @Test
  void describeGivesARowForEachArray() throws IOException {
    Path file =
        Files.write(
            folder.resolve("a.npz"),
            npz(
                true,
                Map.of(
                    "x.npy",
                    npy("<i2", false, noise(12), 2, 3),
                    "y.npy",
                    npy("<f4", false, noise(4)))));
    Path store = emptyZarr("b.zarr", "4, 3", "2, 2");
    assertThat(
            List.of(file, store).stream()
                .flatMap(
                    path ->
                        reader()
                            .option("describe", true)
                            .load(path.toString())
                            .drop("path")
                            .toJSON()
                            .collectAsList()
                            .stream())
                .map(row -> row.replace('"', '\'')))
        .containsExactlyInAnyOrder(
            "{'name':'x','dtype':'int16','shape':[2,3],'attributes':'{}'}",
            "{'name':'y','dtype':'float32','shape':[],'attributes':'{}'}",
            "{'name':'b.zarr','dtype':'int16','shape':[4,3],'chunks':[2,2],'attributes':'{}'}");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          tile    | 0,4       | option tile: '0,4' is not valid
          tile    | 4x4       | option tile: '4x4' is not valid
          tile    | 4         | array 'a.zarr': option tile is [4], but needs a length for each axis of the shape [4, 3000000000]
          split   | true      | option tile cuts smaller rows
          name    | b         | option name asks for 'b', but the file holds [a.zarr]
          columns | true      | option columns reads only
          """)
  void badRequestsAreRefusedEvenIfDamageIsIgnored(String option, String value, String message)
      throws IOException {
    String store = emptyZarr("a.zarr", "4, 3000000000", "2, 2").toString();
    DataFrameReader reader = reader().option(option, value).option("ignoreCorruptFiles", true);
    assertThat(Failures.messageOf(() -> reader.load(store).collect())).contains(message);
  }

  @Test
  void aStoreOfALaterReleaseIsRefused() throws IOException {
    Files.writeString(
        folder.resolve("zarr.json"),
        """
        {"zarr_format": 3, "node_type": "group", "attributes": {"sparktensor.format.version": "2"}}""");
    assertThat(Failures.messageOf(() -> reader().load(folder.toString()).count()))
        .contains("format version '2'");
  }

  @Test
  void aNewLoadIsNotAnsweredFromTheCacheOfAnOldOne() throws IOException {
    String store = emptyZarr("a.zarr", "4", "4").toString();
    Dataset<Row> old = reader().load(store).cache();
    assertThat(old.count()).isEqualTo(4);
    emptyZarr("a.zarr", "5", "4");
    assertThat(reader().load(store).count()).isEqualTo(5);
    old.unpersist();
  }

  @Test
  void pathsMayHaveColons() throws IOException {
    Path store = emptyZarr("10:30/a.zarr", "4", "4");
    Path files = Files.createDirectory(folder.resolve("11:30"));
    Files.write(files.resolve("a.npy"), npy("<i2", false, noise(6), 3));
    assertThat(reader().load(store.toString()).collectAsList()).hasSize(4);
    assertThat(reader().load(files.toString()).collectAsList()).hasSize(3);
  }

  @Test
  void aStoreAmongFilesIsNotTakenForDamage() throws IOException {
    Files.writeString(Files.createDirectory(folder.resolve("a")).resolve("zarr.json"), "{}");
    DataFrameReader reader =
        reader().option("recursiveFileLookup", true).option("ignoreCorruptFiles", true);
    assertThat(Failures.messageOf(() -> reader.load(folder.toString())))
        .contains("belongs to a Zarr store");
  }

  @Test
  void aGlobReadsManyStoresAndSkipsDamageOnlyIfAsked() throws IOException {
    zarr("a.zarr", noise(8), new int[] {4}, new int[] {4});
    Files.write(emptyZarr("b.zarr", "4", "4").resolve("0"), new byte[3]);
    String glob = folder + "/*.zarr";
    assertThat(Failures.messageOf(() -> reader().load(glob).collect())).contains("array 'b.zarr'");
    assertThat(reader().option("ignoreCorruptFiles", true).load(glob).collectAsList())
        .map(row -> row.<String>getAs("name"))
        .containsExactly("a.zarr", "a.zarr", "a.zarr", "a.zarr");
  }
}
