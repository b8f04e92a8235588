package io.sparktensor.spark.sink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.catalyst.interop.Scala;
import io.sparktensor.spark.testing.TestSpark;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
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

  private final SparkSession spark = TestSpark.on("jvm");

  @TempDir Path folder;

  private static DataFrameWriter<Row> writer(Dataset<Row> rows, String format) {
    return rows.write().format("tensor").option("format", format).mode("overwrite");
  }

  private Dataset<Row> rows(int count, int partitions, String... columns) {
    return spark.range(0, count, 1, partitions).selectExpr(columns);
  }

  private List<Path> files() throws IOException {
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
          npzz | id | option format: 'npzz' cannot be written; use one of [arrow, npz, npy, safetensors]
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
