package io.sparktensor.spark.sink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.shim.Scala;
import io.sparktensor.spark.testing.TestSpark;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.complex.FixedSizeListVector;
import org.apache.arrow.vector.ipc.ArrowFileReader;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.function.FilterFunction;
import org.apache.spark.sql.DataFrameWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.util.ArrowUtils;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The protocol of a write. The Python tests have NumPy, PyArrow and safetensors read the values.
 */
class TensorSinkTest {
  private static final AtomicInteger FAILURES = new AtomicInteger();
  private static final Queue<OnDisk> SEEN = new ConcurrentLinkedQueue<>();
  private static Speculation speculation;

  /** What a running write has on the disk. */
  private record OnDisk(int spills, int files) {}

  private final SparkSession spark = TestSpark.on("jvm");

  @TempDir Path folder;

  private static DataFrameWriter<Row> writer(Dataset<Row> rows, String format) {
    return rows.write().format("tensor").option("format", format).mode("overwrite");
  }

  private Dataset<Row> rows(int count, int partitions, String... columns) {
    return spark.range(0, count, 1, partitions).selectExpr(columns);
  }

  private List<Path> files() throws IOException {
    return filesIn(folder);
  }

  private static List<Path> filesIn(Path folder) throws IOException {
    try (Stream<Path> all = Files.walk(folder)) {
      return all.filter(Files::isRegularFile)
          .filter(file -> file.getFileName().toString().startsWith("part-"))
          .sorted()
          .toList();
    }
  }

  private List<Long> writtenIds() {
    return spark
        .read()
        .format("tensor")
        .load(folder.toString())
        .selectExpr("CAST(tensor_item(tensor) AS BIGINT)")
        .collectAsList()
        .stream()
        .map(row -> row.getLong(0))
        .sorted()
        .toList();
  }

  private static List<Long> idsBelow(int count) {
    return LongStream.range(0, count).boxed().toList();
  }

  private static String messageOf(ThrowingCallable write) {
    Throwable failure = catchThrowable(write);
    TensorException cause = ExceptionUtils.throwableOfType(failure, TensorException.class);
    assertThat(cause).as("the TensorException behind %s", failure).isNotNull();
    return cause.getMessage();
  }

  private static List<File> spills() {
    return Scala.list(SparkEnv.get().blockManager().diskBlockManager().getAllFiles().toList())
        .stream()
        .filter(file -> file.getName().startsWith("temp_local"))
        .toList();
  }

  /** Returns SQL for a uint8 tensor of {@code 1 MiB + extra} that starts with the row's id. */
  private static String mebibyte(String extra) {
    return "named_struct('dtype', 'uint8', 'shape', array(int(1048576 + %1$s)), 'data',"
            .formatted(extra)
        + " binary(rpad(string(id), int(1048576 + %1$s), 'abcdefg')))".formatted(extra);
  }

  /** Adds to {@link #SEEN} just before the rows of these ids are written. */
  private Dataset<Row> watched(Dataset<Row> rows, Long... ids) {
    SEEN.clear();
    String root = folder.toString();
    List<Long> watched = List.of(ids);
    FilterFunction<Row> watch =
        row -> {
          if (watched.contains(row.<Long>getAs("id"))) {
            SEEN.add(new OnDisk(spills().size(), filesIn(Path.of(root)).size()));
          }
          return true;
        };
    return rows.filter(watch);
  }

  private static List<String> extensions(Path file, String... columns) throws IOException {
    try (BufferAllocator allocator = new RootAllocator();
        ArrowFileReader reader = new ArrowFileReader(Files.newByteChannel(file), allocator)) {
      var schema = reader.getVectorSchemaRoot().getSchema();
      return Stream.of(columns)
          .map(name -> schema.findField(name).getMetadata().get("ARROW:extension:name"))
          .toList();
    }
  }

  /** Returns each row as text, with a digest for the data of the large column {@code t}. */
  private static List<String> described(Dataset<Row> rows) {
    return rows
        .selectExpr("id", "to_json(struct(* EXCEPT (id, t)))", "t.dtype", "t.shape", "md5(t.data)")
        .collectAsList()
        .stream()
        .map(Row::toString)
        .toList();
  }

  private Dataset<Row> readBack() {
    return spark.read().format("tensor").load(folder.toString());
  }

  @Test
  void aShapeThatChangesAfterStreamedBatchesMakesAVariableShapeColumn() throws IOException {
    spark.conf().set("spark.sql.files.minPartitionNum", 1);
    Dataset<Row> rows =
        rows(
            56,
            1,
            "id",
            "IF(id % 9 = 0, NULL, " + mebibyte("IF(id = 52, 3, 0)") + ") AS t",
            "IF(id % 4 = 1, NULL, tensor(array(id % 2 = 0, true, id % 3 = 0))) AS mask",
            "tensor(array(id, -id), 'bfloat16') AS half",
            "named_struct('dtype', 'int8', 'shape', array(0, 2), 'data', X'') AS empty",
            "IF(id % 5 = 0, NULL, concat('é', id)) AS text",
            "IF(id % 6 = 0, NULL, struct(id % 2 = 0 AS a, tinyint(id) AS b, smallint(-id) AS c,"
                + " float(id / 7) AS d, IF(id = 1, double('nan'), id / 7) AS e)) AS numbers",
            "CAST(id / 7 AS DECIMAL(30, 12)) AS wide",
            "CAST(-id / 7 AS DECIMAL(6, 2)) AS narrow",
            "date_from_unix_date(int(id)) AS day",
            "timestamp_micros(id * 1001) AS instant",
            "CAST(timestamp_micros(id * 1000) AS TIMESTAMP_NTZ) AS wall",
            "IF(id % 7 = 0, NULL, array(named_struct('x', array(id, NULL)), NULL)) AS list",
            "IF(id % 8 = 0, NULL, map('k', binary(string(id)), 'none', NULL)) AS pairs");
    long memory = ArrowUtils.rootAllocator().getAllocatedMemory();

    writer(watched(rows, 52L, 53L), "arrow").save(folder.toString());

    assertThat(SEEN).containsExactly(new OnDisk(0, 1), new OnDisk(1, 0));
    assertThat(files()).hasSize(1);
    assertThat(extensions(files().get(0), "t", "mask"))
        .containsExactly("arrow.variable_shape_tensor", "arrow.fixed_shape_tensor");
    assertThat(described(readBack())).hasSize(56).isEqualTo(described(rows));
    assertThat(spills()).isEmpty();
    assertThat(ArrowUtils.rootAllocator().getAllocatedMemory()).isEqualTo(memory);
  }

  @Test
  void everyFileOfOneShapeIsStreamedAndARetryWritesItOnce() throws IOException {
    FilterFunction<Row> failsOnce =
        row -> {
          if (row.getLong(0) == 39 && TaskContext.get().attemptNumber() == 0) {
            throw new IllegalStateException("the first attempt fails");
          }
          return true;
        };
    Dataset<Row> rows = rows(42, 1, "id", mebibyte("0") + " AS t", "-id AS other");
    long memory = ArrowUtils.rootAllocator().getAllocatedMemory();

    writer(watched(rows, 19L, 38L).filter(failsOnce), "arrow")
        .option("maxRecordsPerFile", 20)
        .save(folder.toString());

    assertThat(SEEN)
        .containsExactly(new OnDisk(0, 1), new OnDisk(0, 2), new OnDisk(0, 1), new OnDisk(0, 2));
    assertThat(files()).hasSize(3);
    assertThat(extensions(files().get(0), "t")).containsExactly("arrow.fixed_shape_tensor");
    assertThat(described(readBack())).containsExactlyInAnyOrderElementsOf(described(rows));
    assertThat(ArrowUtils.rootAllocator().getAllocatedMemory()).isEqualTo(memory);
  }

  @Test
  void aDtypeThatChangesAfterStreamedBatchesLeavesNothing() throws IOException {
    String tensor = mebibyte("0").replace("'uint8'", "IF(id = 35, 'int8', 'uint8')");
    Dataset<Row> rows = watched(rows(36, 1, "id", tensor + " AS t"), 35L);
    long memory = ArrowUtils.rootAllocator().getAllocatedMemory();

    assertThat(messageOf(() -> writer(rows, "arrow").save(folder.toString())))
        .isEqualTo(
            "column t: arrow needs one dtype for all rows, but there are both uint8 [1048576] and"
                + " int8 [1048576]; use tensor_cast, or write Parquet");
    assertThat(SEEN).containsOnly(new OnDisk(0, 1));
    assertThat(files()).isEmpty();
    assertThat(ArrowUtils.rootAllocator().getAllocatedMemory()).isEqualTo(memory);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "IF(id < 19, NULL, tensor(array(id)))",
        "tensor(sequence(0, id))",
        "array(tensor(id))"
      })
  void rowsThatCannotBeStreamedAreSpilled(String other) {
    Dataset<Row> rows = rows(20, 1, "id", mebibyte("0") + " AS t", other + " AS other");

    writer(watched(rows, 19L), "arrow").save(folder.toString());

    assertThat(SEEN).containsExactly(new OnDisk(1, 0));
    assertThat(described(readBack())).containsExactlyInAnyOrderElementsOf(described(rows));
  }

  @Test
  void aTaskStreamsOnlyOneOfItsOpenFiles() {
    spark.conf().set("spark.sql.maxConcurrentOutputFileWriters", 8);
    Dataset<Row> rows = rows(54, 1, "id", mebibyte("0") + " AS t", "int(id % 3) AS part");

    writer(watched(rows, 53L), "arrow").partitionBy("part").save(folder.toString());

    assertThat(SEEN).containsExactly(new OnDisk(2, 1));
    assertThat(described(readBack())).containsExactlyInAnyOrderElementsOf(described(rows));
    assertThat(spills()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"arrow", "npz"})
  void twoAttemptsAtOnceWriteEachRowOnce(String format) throws Exception {
    speculation = new Speculation();
    // Each attempt has finished one file and begun another when they meet.
    FilterFunction<Row> meets =
        row -> {
          if (row.getLong(0) == 6) {
            speculation.meet();
          }
          return true;
        };
    writer(rows(10, 1, "id AS tensor").filter(meets), format)
        .option("maxRecordsPerFile", 4)
        .save(folder.toString());

    assertThat(speculation.finish()).as("both attempts ran at once").isTrue();
    assertThat(files()).hasSize(3);
    assertThat(writtenIds()).isEqualTo(idsBelow(10));
    assertThat(spills()).isEmpty();
  }

  @Test
  void aRetriedTaskWritesEachRowOnce() throws IOException {
    FAILURES.set(0);
    FilterFunction<Row> failsOnce =
        row -> {
          if (row.getLong(0) % 10 == 7 && TaskContext.get().attemptNumber() == 0) {
            FAILURES.incrementAndGet();
            throw new IllegalStateException("the first attempt fails");
          }
          return true;
        };
    // Each first attempt has finished one file and begun another when it fails.
    writer(rows(20, 2, "id").filter(failsOnce), "npz")
        .option("maxRecordsPerFile", 4)
        .save(folder.toString());

    assertThat(FAILURES).hasValue(2);
    assertThat(files()).hasSize(6);
    assertThat(writtenIds()).isEqualTo(idsBelow(20));
    assertThat(spills()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"arrow", "npz", "npy", "safetensors"})
  void aFailedJobLeavesNothing(String format) throws IOException {
    Dataset<Row> rows =
        rows(20, 1, "tensor_cast(tensor(array(id)), IF(id = 17, 'int8', 'int16')) AS t");
    long memory = ArrowUtils.rootAllocator().getAllocatedMemory();

    assertThat(
            messageOf(
                () -> writer(rows, format).option("maxRecordsPerFile", 5).save(folder.toString())))
        .isEqualTo(
            "column t: %s needs one dtype for all rows, but there are both int16 [1] and int8 [1];"
                + " use tensor_cast, or write Parquet",
            format);
    assertThat(files()).isEmpty();
    assertThat(spills()).isEmpty();
    assertThat(ArrowUtils.rootAllocator().getAllocatedMemory()).isEqualTo(memory);
  }

  @Test
  void saveModesWork() {
    writer(rows(9, 1, "id + 100"), "npy").save(folder.toString());
    writer(rows(3, 2, "id"), "npy").save(folder.toString());
    writer(rows(2, 1, "id + 3"), "npy").mode("append").save(folder.toString());
    writer(rows(9, 1, "id"), "npy").mode("ignore").save(folder.toString());

    assertThat(
            catchThrowable(() -> writer(rows(1, 1, "id"), "npy").mode("error").save("" + folder)))
        .hasMessageContaining("already exists");
    assertThat(writtenIds()).isEqualTo(idsBelow(5));
  }

  @Test
  void partitionColumnsMayBeOfAnyType() throws IOException {
    writer(rows(4, 1, "IF(id < 3, 'cat', 'dog') AS label", "tensor(id) AS t"), "NPY")
        .partitionBy("LABEL")
        .save(folder.toString());

    assertThat(files().stream().map(file -> file.getParent().getFileName().toString()))
        .map(name -> name.toLowerCase(Locale.ROOT))
        .containsExactly("label=cat", "label=dog");
    assertThat(writtenIds()).isEqualTo(idsBelow(4));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          npzz | id | option format: 'npzz' cannot be written; use one of [arrow, npz, npy, safetensors, webdataset, png, jpeg, bmp, tiff, zarr]
          npz | 'cat' AS label | column label: npz holds tensors, integers, floats and booleans, not STRING
          safetensors | 1.5 AS x | not DECIMAL(2,1); cast it to DOUBLE or BIGINT, or use format arrow
          npy | inline(array(struct(id AS a, id AS b))) | one column, but there are 2: [a, b]; select one
          npz | id AS `../x` | column ../x: a name in an npz file cannot start with /, or hold ../
          npz | id AS `/x` | column /x: a name in an npz file cannot start with /
          safetensors | id AS __metadata__ | column __metadata__: safetensors keeps this name for itself
          arrow | struct(id, id) AS s | column s: arrow cannot hold STRUCT<id: BIGINT
          """)
  void aWriteThatCannotWorkKeepsTheOldFiles(String format, String column, String message)
      throws IOException {
    Path old = Files.writeString(folder.resolve("part-old"), "kept");

    assertThat(messageOf(() -> writer(rows(2, 1, column), format).save(folder.toString())))
        .contains(message);
    assertThat(old).hasContent("kept");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          npz | IF(id = 1, NULL, id) | npz cannot hold NULL; filter those rows out
          safetensors | IF(id = 1, NULL, tensor(id)) | safetensors cannot hold NULL
          npy | tensor(sequence(0, id)) | both int64 [1] and int64 [2]; use tensor_pad_to, or format arrow
          arrow | IF(id = 0, tensor(id), tensor(array(id))) | one rank for all rows, but there are both int64 [] and int64 [1]
          npz | tensor(id, 'bfloat16') | cannot hold bfloat16; use tensor_cast
          arrow | named_struct('dtype', 'int16', 'shape', array(2), 'data', X'00') | int16 [2] takes 4 bytes, but the data has 1
          """)
  void valuesThatAFormatCannotHoldAreRefused(String format, String values, String message) {
    assertThat(messageOf(() -> writer(rows(2, 1, values + " AS t"), format).save("" + folder)))
        .startsWith("column t: ")
        .contains(message);
  }

  @ParameterizedTest
  @ValueSource(strings = {"arrow", "npy", "npz", "safetensors"})
  void anEmptyDataFrameReadsBackEmpty(String format) {
    writer(rows(4, 2, "tensor(array(id)) AS tensor").where("rand() > 2"), format).save("" + folder);

    assertThat(writtenIds()).isEmpty();
  }

  @Test
  void arrowFilesOfEveryKindReadBackAsOneColumn() {
    // Two rows to a file: none, only NULLs, two fixed shapes, and ragged rows.
    String length = "CASE WHEN id < 6 THEN 1 WHEN id < 9 THEN 2 ELSE 3 END";
    String tensor = "IF(id < 4, NULL, tensor(array_repeat(id, " + length + "), 'bfloat16')) AS t";
    writer(rows(10, 5, "id", tensor).where("id + rand() >= 2"), "arrow").save(folder.toString());

    Dataset<Row> read = spark.read().format("tensor").load(folder.toString()).orderBy("id");
    assertThat(
            read.selectExpr("concat(t.dtype, ' ', string(tensor_to_array(t, 'int')))")
                .collectAsList())
        .map(row -> row.getString(0))
        .containsExactly(
            null,
            null,
            "bfloat16 [4]",
            "bfloat16 [5]",
            "bfloat16 [6, 6]",
            "bfloat16 [7, 7]",
            "bfloat16 [8, 8]",
            "bfloat16 [9, 9, 9]");
  }

  @Test
  void arrowBatchesAreCutByBytesThatIncludeTheSlotsOfLeadingNulls() throws IOException {
    String sixMebibytes = "tensor_pad_to(tensor(array(id), 'uint8'), array(6 * 1024 * 1024))";
    writer(rows(7, 1, "IF(id < 5, NULL, " + sixMebibytes + ") AS t"), "arrow").save("" + folder);

    List<Integer> batchRows = new ArrayList<>();
    List<Integer> firstElements = new ArrayList<>();
    try (BufferAllocator allocator = new RootAllocator();
        ArrowFileReader reader =
            new ArrowFileReader(Files.newByteChannel(files().get(0)), allocator)) {
      while (reader.loadNextBatch()) {
        FixedSizeListVector tensors =
            (FixedSizeListVector) reader.getVectorSchemaRoot().getVector("t");
        batchRows.add(tensors.getValueCount());
        for (int row = 0; row < tensors.getValueCount(); row++) {
          ArrowBuf values = tensors.getDataVector().getDataBuffer();
          long start = (long) row * tensors.getListSize();
          firstElements.add(tensors.isNull(row) ? null : (int) values.getByte(start));
        }
      }
    }
    assertThat(batchRows).containsExactly(2, 2, 2, 1);
    assertThat(firstElements).containsExactly(null, null, null, null, null, 5, 6);
  }
}
