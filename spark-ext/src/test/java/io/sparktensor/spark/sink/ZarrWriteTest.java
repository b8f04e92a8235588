package io.sparktensor.spark.sink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparktensor.spark.shim.Scala;
import io.sparktensor.spark.testing.TestSpark;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.hadoop.fs.CommonPathCapabilities;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.util.Progressable;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.function.FilterFunction;
import org.apache.spark.sql.DataFrameWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.storage.BlockId;
import org.apache.spark.storage.BlockManager;
import org.apache.spark.storage.RDDBlockId;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import scala.Option;

/** The protocol of a Zarr write. The Python tests have zarr and xarray read the values. */
class ZarrWriteTest {
  private static final AtomicInteger COUNT = new AtomicInteger();
  private static final Queue<String> CREATED = new ConcurrentLinkedQueue<>();
  private static volatile Hook beforeCreate;
  private static Speculation speculation;

  private final SparkSession spark = TestSpark.on("jvm");

  @TempDir Path folder;

  private interface Hook {
    void run(String file) throws IOException, InterruptedException;
  }

  /** Local files whose creation can be watched. As on HDFS, a rename replaces nothing. */
  public static class Disk extends RawLocalFileSystem {
    @Override
    public URI getUri() {
      return URI.create("disk:///");
    }

    @Override
    public FSDataOutputStream create(
        org.apache.hadoop.fs.Path file,
        boolean overwrite,
        int buffer,
        short copies,
        long block,
        Progressable progress)
        throws IOException {
      try {
        beforeCreate.run(file.toString());
      } catch (InterruptedException e) {
        throw new IOException(e);
      }
      CREATED.add(file.toUri().getPath());
      return super.create(file, overwrite, buffer, copies, block, progress);
    }

    @Override
    public boolean rename(org.apache.hadoop.fs.Path from, org.apache.hadoop.fs.Path to)
        throws IOException {
      return !exists(to) && super.rename(from, to);
    }

    /** Hadoop would start a process for each file. */
    @Override
    public void setPermission(
        org.apache.hadoop.fs.Path file, org.apache.hadoop.fs.permission.FsPermission permission) {}
  }

  /** The same, which claims to put files at once as S3A does. */
  public static final class Bucket extends Disk {
    @Override
    public URI getUri() {
      return URI.create("bucket:///");
    }

    @Override
    public boolean hasPathCapability(org.apache.hadoop.fs.Path path, String capability) {
      return capability.equals(CommonPathCapabilities.ABORTABLE_STREAM);
    }
  }

  @BeforeEach
  void reset() {
    COUNT.set(0);
    CREATED.clear();
    beforeCreate = file -> {};
    spark.conf().set("fs.disk.impl", Disk.class.getName());
    spark.conf().set("fs.bucket.impl", Bucket.class.getName());
  }

  private Dataset<Row> rows(int count, int partitions, String... columns) {
    return spark.range(0, count, 1, partitions).selectExpr(columns);
  }

  private static DataFrameWriter<Row> writer(Dataset<Row> rows) {
    return rows.write().format("tensor").option("format", "zarr");
  }

  private String store() {
    return store("disk");
  }

  private String store(String scheme) {
    return scheme + ":" + folder.resolve("store");
  }

  private Dataset<Row> read() {
    return spark.read().format("tensor").load(store("file"));
  }

  private List<Long> written() {
    return read()
        .selectExpr("CAST(tensor_item(tensor) AS BIGINT)")
        .as(Encoders.LONG())
        .collectAsList();
  }

  private static List<Long> idsBelow(int count) {
    return LongStream.range(0, count).boxed().toList();
  }

  private List<String> files() throws IOException {
    try (Stream<Path> all = Files.walk(folder)) {
      return all.filter(Files::isRegularFile).map(f -> folder.relativize(f).toString()).toList();
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          string(id) AS s | | column s: zarr holds tensors, integers, floats and booleans, not STRING
          id AS index | | zarr needs a column of tensors or numbers
          id, id | | column id: two columns have this name
          id AS `../x` | | '../x' cannot name an array
          '../x' AS name, id | | '../x' cannot name an array
          id AS a, id AS `a/b` | | a cannot be both an array and the group of a/b
          IF(id = 3, NULL, id) AS n | | array n: zarr cannot hold NULL
          IF(id = 3, NULL, id) AS index, id | | column index: NULL does not say where a row belongs
          id - 1 AS index, id | | column index: -1 is no place in an array
          least(id, 2) AS index, id | | array id: two rows have index 2
          id % 2 AS index, id | chunks=1 | array id: two rows have index
          tensor(sequence(0, id)) AS t | | array t: zarr needs one shape for all rows
          IF(id < 2, tensor(id), tensor(1F)) AS t | | array t: zarr needs one dtype for all rows, but there are both int64 [] and float32 []
          tensor(id, 'bfloat16') AS t | | array t: zarr has no bfloat16
          array(id) AS origin, IF(id < 3, tensor(array(id)), tensor(id)) AS t | | array t: zarr needs one rank
          array(0, least(id * 2, 5)) AS origin, tensor(array(array(id, id))) AS t | | array t: two tiles cover the place [0, 5]
          array(id) AS origin, id | | array id: origin [
          array(0, id, 0) AS origin, tensor(array(array(id))) AS t | | it is not clear which axes are gone
          id | dimensions=a,b | option dimensions: [a, b] has 2 entries, but no array has more than 1 axes
          tensor(array(id)) AS t | dimensions=a | array t: it has 2 axes with that of the rows, but the option dimensions gives [a]
          id | chunks=0 | option chunks: '0' is not valid
          id | chunks=999999999 | is 2 GiB or more
          id | shape=3 | array id: its rows reach to [4], but the option shape gives [3]
          id | attributes=[1] | option attributes: '[1]' is not a JSON object
          id | "coordinates={""dim_0"": [1, ""a""]}" | option coordinates, dim_0: its values must be all numbers or all strings
          id | "coordinates={""id"": [1]}" | array id: both the rows and the option coordinates give it
          """)
  void whatAStoreCannotHoldIsAnErrorThatLeavesNoStore(
      String columns, String option, String message) {
    DataFrameWriter<Row> write = writer(spark.sql("SELECT " + columns + " FROM range(0, 4, 1, 2)"));
    if (option != null) {
      write.option(option.split("=", 2)[0], option.split("=", 2)[1]);
    }

    assertThatThrownBy(() -> write.save(store()))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining(message);
    assertThat(folder.resolve("store")).doesNotExist();
  }

  @ParameterizedTest
  @ValueSource(strings = {"file", "bucket"})
  void saveModes(String scheme) throws IOException {
    writer(rows(3, 2, "id AS old")).mode("ignore").save(store(scheme));
    DataFrameWriter<Row> write = writer(rows(5, 2, "id"));

    assertThatThrownBy(() -> write.save(store(scheme))).hasMessageContaining("already exists");
    write.mode("ignore").save(store(scheme));
    assertThatThrownBy(() -> write.mode("append").save(store(scheme)))
        .hasMessageContaining("cannot be appended to");
    assertThat(written()).isEqualTo(idsBelow(3));

    write.mode("overwrite").save(store(scheme) + "/.");
    assertThat(written()).isEqualTo(idsBelow(5));
    assertThat(files())
        .containsExactlyInAnyOrder("store/zarr.json", "store/id/zarr.json", "store/id/c/0");
  }

  @Test
  void aNewStoreOfObjectsIsWrittenInPlaceWithItsRootLast() {
    writer(rows(4, 2, "id")).option("chunks", 2).save(store("bucket"));

    assertThat(CREATED.stream().map(file -> folder.relativize(Path.of(file)).toString()))
        .hasSize(4)
        .contains("store/id/c/0", "store/id/c/1")
        .endsWith("store/id/zarr.json", "store/zarr.json");
  }

  @ParameterizedTest
  @ValueSource(strings = {"disk", "bucket"})
  void aFailedWriteLeavesNothingAndAFailedOverwriteTheOldStore(String scheme) throws IOException {
    beforeCreate =
        file -> {
          if (file.contains("/bad/c/")) {
            throw new IOException("the disk is full");
          }
        };
    DataFrameWriter<Row> write = writer(rows(4, 1, "id AS a", "id AS bad")).mode("overwrite");

    assertThatThrownBy(() -> write.save(store(scheme))).hasMessageContaining("the disk is full");
    assertThat(files()).isEmpty();

    writer(rows(3, 1, "id")).save(store(scheme));
    assertThatThrownBy(() -> write.save(store(scheme))).hasMessageContaining("the disk is full");
    assertThat(written()).isEqualTo(idsBelow(3));
    assertThat(files()).hasSize(3);
  }

  @Test
  void theRowsAreComputedOnceThoughTasksThatWriteChunksFail() {
    FilterFunction<Row> counts = row -> COUNT.incrementAndGet() > 0;
    AtomicInteger failures = new AtomicInteger();
    beforeCreate =
        file -> {
          TaskContext task = TaskContext.get();
          if (task != null && task.attemptNumber() == 0 && !CREATED.isEmpty()) {
            failures.incrementAndGet();
            throw new IOException("a passing fault");
          }
        };

    writer(rows(30, 3, "id").filter(counts)).option("chunks", 4).save(store());

    assertThat(failures).hasValueGreaterThan(2);
    assertThat(COUNT).hasValue(30);
    assertThat(written()).isEqualTo(idsBelow(30));
  }

  @Test
  void twoAttemptsWriteTheSameChunks() throws InterruptedException {
    speculation = new Speculation();
    ThreadLocal<Boolean> met = ThreadLocal.withInitial(() -> false);
    beforeCreate =
        file -> {
          if (TaskContext.get() != null && !met.get()) {
            met.set(true);
            speculation.meet();
          }
        };

    writer(rows(10, 1, "id")).option("chunks", 2).save(store());

    assertThat(speculation.finish()).as("both attempts ran at once").isTrue();
    assertThat(written()).isEqualTo(idsBelow(10));
  }

  /** The first attempt to write a chunk loses the stored rows, and fails. */
  private static void loseRowsOnce() {
    beforeCreate =
        file -> {
          beforeCreate = any -> {};
          BlockManager blocks = SparkEnv.get().blockManager();
          RDDBlockId newest =
              Scala.list(blocks.getMatchingBlockIds(BlockId::isRDD)).stream()
                  .map(RDDBlockId.class::cast)
                  .max(Comparator.comparingInt(RDDBlockId::rddId))
                  .orElseThrow();
          blocks.releaseLock(newest, Option.empty());
          blocks.removeBlock(newest, true);
          throw new IOException("the executor is lost");
        };
  }

  @Test
  void rowsThatAreLostMustComeAgainTheSame() {
    loseRowsOnce();
    FilterFunction<Row> counts = row -> COUNT.incrementAndGet() > 0;
    writer(rows(4, 1, "id").filter(counts)).save(store());
    assertThat(COUNT).hasValue(8);

    loseRowsOnce();
    FilterFunction<Row> changes = row -> COUNT.incrementAndGet() % 3 != 0;
    assertThatThrownBy(
            () -> writer(rows(4, 1, "id").filter(changes)).mode("overwrite").save(store()))
        .hasMessageContaining("gave other rows when they were computed again");
    assertThat(written()).isEqualTo(idsBelow(4));
  }

  @Test
  void partitionsTablesAndStreamsAreRefused() throws Exception {
    writer(rows(3, 1, "id")).save(store());
    Dataset<Row> rows = rows(2, 1, "id", "id AS part");

    assertThatThrownBy(() -> writer(rows).mode("overwrite").partitionBy("part").save(store()))
        .hasMessageContaining("has no partitions");
    assertThatThrownBy(
            () -> writer(rows).mode("overwrite").option("path", store("file")).saveAsTable("zarrs"))
        .hasMessageContaining("cannot be a table");
    assertThat(written()).isEqualTo(idsBelow(3));

    rows.write().json(folder.resolve("in").toString());
    var stream =
        spark
            .readStream()
            .schema(rows.schema())
            .json(folder.resolve("in").toString())
            .writeStream()
            .format("tensor")
            .option("format", "zarr")
            .option("checkpointLocation", folder.resolve("log").toString())
            .start(folder.resolve("out").toString());
    assertThatThrownBy(stream::processAllAvailable).hasMessageContaining("use foreachBatch");
  }

  @ParameterizedTest
  @CsvSource({"tensor, zarr, ''", "tensor, npz, /..", "parquet, '', /id"})
  void aStoreThatTheQueryReadsIsNotOverwritten(String source, String format, String below) {
    writer(rows(3, 1, "id")).save(store());
    Dataset<Row> rows = read().select("tensor").cache();

    assertThatThrownBy(
            () ->
                rows.write()
                    .format(source)
                    .option("format", format)
                    .mode("overwrite")
                    .save(store("file") + below))
        .hasMessageContaining("that is also being read from");
    rows.unpersist();
    assertThat(written()).isEqualTo(idsBelow(3));
  }
}
