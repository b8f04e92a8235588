package io.sparktensor.spark.source;

import static io.sparktensor.spark.format.NumpyFiles.noise;
import static io.sparktensor.spark.format.NumpyFiles.npy;
import static io.sparktensor.spark.format.NumpyFiles.npz;
import static io.sparktensor.spark.source.Failures.messageOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparktensor.gpu.runtime.Devices;
import io.sparktensor.kernels.DType;
import io.sparktensor.spark.Tensor;
import io.sparktensor.spark.testing.Plans;
import io.sparktensor.spark.testing.TestSpark;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.spark.api.java.function.MapPartitionsFunction;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TensorFileFormatTest {
  private static final byte[] VALUES = noise(1000 * 6 * 50 * 4);

  @TempDir Path folder;
  private final SparkSession spark = TestSpark.on("jvm");
  private final long leasedBefore = Devices.leasedBytes();

  /** A file system that the reader can reach only through Hadoop's streams. */
  public static final class StreamedFileSystem extends RawLocalFileSystem {
    @Override
    public URI getUri() {
      return URI.create("streamed:///");
    }
  }

  @AfterEach
  void nothingStaysLeased() throws InterruptedException {
    // A failed job returns while its other tasks are still being killed.
    for (int wait = 0; wait < 1000 && Devices.leasedBytes() > leasedBefore; wait++) {
      Thread.sleep(10);
    }
    assertThat(Devices.leasedBytes()).isLessThanOrEqualTo(leasedBefore);
  }

  @ParameterizedTest
  @ValueSource(strings = {"file:", "streamed:"})
  void splitsGiveEachRowOnce(String scheme) throws IOException {
    byte[] plain = array();
    byte[] fortran = npy(">i4", true, VALUES, 1000, 6, 50);
    write("plain.npy", plain);
    write("fortran.npy", fortran);
    write("stored.npz", npz(false, Map.of("a.npy", plain, "b.npy", fortran)));
    write("deflated.npz", npz(true, Map.of("c.npy", plain, "d.npy", fortran)));
    spark.conf().set("spark.sql.files.maxPartitionBytes", 400_003);
    spark.conf().set("spark.tensor.batchBytes", "200k");

    Map<String, List<Row>> arrays =
        reader()
            .option("fs.streamed.impl", StreamedFileSystem.class.getName())
            .load(scheme + folder)
            .selectExpr("name", "index", "tensor", "spark_partition_id()")
            .collectAsList()
            .stream()
            .sorted(Comparator.comparing(row -> row.getLong(1)))
            .collect(Collectors.groupingBy(row -> row.getString(0)));

    assertThat(arrays).containsOnlyKeys("plain", "fortran", "a", "b", "c", "d");
    Set<String> shared = new HashSet<>();
    arrays.forEach(
        (name, rows) -> {
          assertThat(rows.stream().map(row -> row.getLong(1)))
              .containsExactlyElementsOf(LongStream.range(0, 1000).boxed().toList());
          assertThat(Arrays.mismatch(bytes(rows), VALUES)).as(name).isEqualTo(-1);
          if (rows.stream().map(row -> row.getInt(3)).distinct().count() >= 3) {
            shared.add(name);
          }
        });
    assertThat(shared)
        .isEqualTo(
            scheme.equals("file:") ? Set.of("plain", "a", "fortran", "b") : Set.of("plain", "a"));
  }

  @Test
  void aWholeArrayIsOneRowHoweverTheFileIsSplit() throws IOException {
    spark.conf().set("spark.sql.files.maxPartitionBytes", 400_003);
    List<Row> rows =
        reader().option("SPLIT", "False").load(write("a.npy", array())).collectAsList();

    assertThat(rows).hasSize(1);
    assertThat(Tensor.fromRow(rows.get(0).getAs("tensor")))
        .isEqualTo(Tensor.fromBytes(VALUES, DType.INT32, new int[] {1000, 6, 50}));
  }

  @ParameterizedTest
  @ValueSource(strings = {"jvm", "opencl"})
  void batchesAreCutByBytesAndByRows(String device) throws IOException {
    SparkSession session = TestSpark.on(device);
    session.conf().set("spark.tensor.batchBytes", 120_000);
    Dataset<Row> wide = session.read().format("tensor").load(write("wide.npy", array()));
    Dataset<Row> narrow =
        session
            .read()
            .format("tensor")
            .load(write("n.npy", npy("|u1", false, noise(70_000), 70_000)));

    assertThat(bytes(wide.collectAsList())).isEqualTo(VALUES);
    assertThat(bytes(narrow.collectAsList())).isEqualTo(noise(70_000));
    assertThat(batches(wide)).isEqualTo(10);
    assertThat(batches(narrow)).isEqualTo(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"jvm", "opencl"})
  void theOperatorTakesTheBatchesAsTheyAre(String device) throws IOException {
    SparkSession session = TestSpark.on(device);
    session.conf().set("spark.tensor.batchBytes", 120_000);
    Dataset<Row> query =
        session
            .read()
            .format("tensor")
            .load(write("a.npy", array()))
            .selectExpr("tensor", "tensor_flip(tensor, 0) AS flipped");
    byte[] flipped = new byte[VALUES.length];
    for (int line = 0; line < 6000; line++) {
      System.arraycopy(VALUES, line * 200, flipped, (line / 6 * 6 + 5 - line % 6) * 200, 200);
    }

    List<Row> rows = query.collectAsList();

    assertThat(bytes(rows, "tensor")).isEqualTo(VALUES);
    assertThat(bytes(rows, "flipped")).isEqualTo(flipped);
    Plans.assertRanOn(query, device);
    assertThat(Plans.tensorExecs(query).get(0).children().head().supportsColumnar()).isTrue();
  }

  @Test
  void onlyAQueryOfTheDataReadsIt() throws IOException, TimeoutException {
    Dataset<Row> rows = reader().load(write("a.npy", array()));

    assertThat(bytesRead(rows.select("tensor.data"))).isGreaterThan(VALUES.length);
    assertThat(bytesRead(rows.select())).isLessThan(200);
    assertThat(bytesRead(rows.select("index", "tensor.shape", "tensor.dtype"))).isLessThan(200);
    assertThat(bytesRead(rows.where("name = 'b'"))).isLessThan(200);
    assertThat(rows.count()).isEqualTo(1000);
    assertThat(rows.selectExpr("string(tensor.shape)", "tensor.dtype").first())
        .isEqualTo(RowFactory.create("[6, 50]", "int32"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void givesPartitionsAndMetadataInBatchesAndInRows(boolean batches) throws IOException {
    write("label=cat/year=1/a b.npy", npy("|u1", false, new byte[] {1, 2}, 2));
    write("label=dog/year=2/c.npy", npy("|u1", false, new byte[] {3}, 1));
    spark.conf().set("spark.sql.codegen.wholeStage", batches);
    Dataset<Row> query =
        reader()
            .load(folder.toString())
            .selectExpr(
                "year", "hex(tensor.data)", "_metadata.file_name", "name", "label", "index");

    assertThat(query.collectAsList())
        .containsExactlyInAnyOrder(
            RowFactory.create(1, "01", "a%20b.npy", "a b", "cat", 0L),
            RowFactory.create(1, "02", "a%20b.npy", "a b", "cat", 1L),
            RowFactory.create(2, "03", "c.npy", "c", "dog", 0L));
    assertThat(Plans.nodes(query, "FileSourceScanExec").get(0).supportsColumnar())
        .isEqualTo(batches);
  }

  @Test
  void optionNamePicksArraysAndNeverSilentlyNothing() throws IOException {
    byte[] one = npy("|u1", false, new byte[] {1}, 1);
    byte[] pickled = npy("{'descr': '|O', 'fortran_order': False, 'shape': ()}", noise(5));
    String file =
        write(
            "x.npz",
            npz(true, Map.of("a.npy", one, "b.npy", one, "b,c.npy", one, "meta.npy", pickled)));

    assertThat(names(file, "b")).containsExactly("b");
    assertThat(names(file, "b, a")).containsExactly("a", "b");
    assertThat(names(file, "b,c")).containsExactly("b,c");
    assertThat(names(write("Images.NPY", one), "Images")).containsExactly("Images");
    assertThat(messageOf(() -> reader().load(file).collect()))
        .contains("x.npz, array 'meta': ", "pickled");
    assertThat(messageOf(() -> names(file, "a,z")))
        .contains("x.npz: option name asks for 'z', but the file holds [a, b,c, b, meta]");
    spark.conf().set("spark.sql.files.ignoreCorruptFiles", true);
    assertThat(messageOf(() -> names(file, "z"))).contains("asks for 'z'");
  }

  @Test
  void aWrongChecksumIsFoundEvenInAnotherTasksRows() throws IOException {
    byte[] archive = npz(false, Map.of("a.npy", array()));
    archive[archive.length - 1000] ^= 1;
    String file = write("bad.npz", archive);
    write("good.npy", npy("|u1", false, new byte[] {1}, 1));

    Dataset<Row> skipping = reader().option("ignoreCorruptFiles", true).load(folder.toString());
    assertThat(skipping.collectAsList())
        .extracting(row -> row.getString(1))
        .containsExactly("good");
    spark.conf().set("spark.sql.files.maxPartitionBytes", 400_003);
    assertThat(messageOf(() -> reader().load(file).collect()))
        .contains("bad.npz, array 'a': the data's CRC-32");
    assertThat(reader().option("verifyChecksum", false).load(file).collectAsList()).hasSize(1000);
  }

  @Test
  void aFileThatWentMissingOrShrankAfterListingIsNoticed() throws IOException {
    String file = write("a.npy", array());
    Dataset<Row> strict = reader().load(file);
    Dataset<Row> lenient = reader().option("ignoreMissingFiles", true).load(file);

    write("a.npy", Arrays.copyOf(array(), 5000));
    assertThat(messageOf(strict::collect)).contains("a.npy: the file ends before byte 5000");
    Files.delete(Path.of(file));
    assertThat(lenient.collectAsList()).isEmpty();
    assertThatThrownBy(strict::collect).hasMessageContaining("FILE_NOT_EXIST");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aLimitOrAFailureReleasesTheOpenBatch(boolean batches) throws IOException {
    spark.conf().set("spark.sql.codegen.wholeStage", batches);
    Dataset<Row> rows = reader().load(write("a.npy", array()));

    assertThat(rows.limit(1).collectAsList()).hasSize(1);
    assertThat(Devices.leasedBytes()).isLessThanOrEqualTo(leasedBefore);
    assertThatThrownBy(() -> rows.selectExpr("raise_error(hex(tensor.data))").collect())
        .hasMessageContaining("USER_RAISED_EXCEPTION");
  }

  @Test
  void aKilledTaskReleasesTheOpenBatch() throws IOException {
    long before = leasedBefore;
    MapPartitionsFunction<Row, Long> killedMidway =
        rows -> {
          if (rows.hasNext() && Devices.leasedBytes() > before) {
            TestSpark.session().sparkContext().cancelJobGroup("killed");
            Thread.sleep(60_000);
          }
          return Collections.emptyIterator();
        };
    Dataset<Long> query =
        reader().load(write("a.npy", array())).mapPartitions(killedMidway, Encoders.LONG());
    spark.sparkContext().setJobGroup("killed", "", /* interruptOnCancel= */ true);
    try {
      assertThatThrownBy(query::collect).hasMessageContaining("cancelled");
    } finally {
      spark.sparkContext().clearJobGroup();
    }
  }

  @Test
  void aUsersSchemaMayPickAndReorderButNotInvent() throws IOException {
    String file = write("a.npy", npy("|u1", false, new byte[] {7}, 1));

    Row row =
        reader()
            .schema("TENSOR struct<data: binary, dtype: string>, index long")
            .load(file)
            .first();
    assertThat(row).isEqualTo(RowFactory.create(RowFactory.create(new byte[] {7}, "uint8"), 0L));
    assertThat(messageOf(() -> reader().schema("index int").load(file).collect()))
        .contains("no column index INT");
    assertThat(messageOf(() -> reader().option("split", "no").load(file)))
        .isEqualTo("option split: 'no' is not valid; use true or false");
  }

  @Test
  void worksAsATableAndIsFoundInTheCache() throws IOException {
    String file = write("a.npy", npy("|u1", false, new byte[] {7, 8}, 2));
    spark.sql("CREATE TABLE tensor_source_test USING tensor LOCATION '" + folder + "'");
    Dataset<Row> cached = reader().load(file).cache();
    try {
      assertThat(bytes(spark.table("tensor_source_test").collectAsList())).containsExactly(7, 8);
      assertThat(Plans.nodes(reader().load(file), "InMemoryTableScanExec")).hasSize(1);
    } finally {
      cached.unpersist();
      spark.sql("DROP TABLE tensor_source_test");
    }
  }

  private static byte[] array() {
    return npy("<i4", false, VALUES, 1000, 6, 50);
  }

  private DataFrameReader reader() {
    return spark.read().format("tensor");
  }

  private String write(String name, byte[] bytes) throws IOException {
    Path file = folder.resolve(name);
    Files.createDirectories(file.getParent());
    return Files.write(file, bytes).toString();
  }

  private List<String> names(String file, String name) {
    return reader()
        .option("name", name)
        .load(file)
        .select("name")
        .as(Encoders.STRING())
        .collectAsList();
  }

  private static byte[] bytes(List<Row> rows) {
    return bytes(rows, "tensor");
  }

  private static byte[] bytes(List<Row> rows, String column) {
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    rows.forEach(row -> all.writeBytes(Tensor.fromRow(row.getAs(column)).toBytes()));
    return all.toByteArray();
  }

  private static long batches(Dataset<Row> query) {
    return Plans.metric(Plans.nodes(query, "ColumnarToRowExec").get(0), "numInputBatches");
  }

  /** Returns the input bytes that Spark reports for the query's tasks. */
  private long bytesRead(Dataset<Row> query) throws TimeoutException {
    AtomicLong bytes = new AtomicLong();
    SparkListener listener =
        new SparkListener() {
          @Override
          public void onTaskEnd(SparkListenerTaskEnd task) {
            bytes.addAndGet(task.taskMetrics().inputMetrics().bytesRead());
          }
        };
    spark.sparkContext().listenerBus().waitUntilEmpty();
    spark.sparkContext().addSparkListener(listener);
    query.collectAsList();
    spark.sparkContext().listenerBus().waitUntilEmpty();
    spark.sparkContext().removeSparkListener(listener);
    return bytes.get();
  }
}
