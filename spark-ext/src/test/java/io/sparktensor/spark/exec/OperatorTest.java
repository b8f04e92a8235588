package io.sparktensor.spark.exec;

import static io.sparktensor.spark.testing.Queries.operators;
import static io.sparktensor.spark.testing.Queries.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.batch.TensorColumnBuilder;
import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.gpu.runtime.Devices;
import io.sparktensor.gpu.runtime.Metrics;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.row.TensorColumnVector;
import io.sparktensor.spark.row.TensorSchema;
import io.sparktensor.spark.row.input.SqlArgument;
import io.sparktensor.spark.shim.Scala;
import io.sparktensor.spark.testing.Plans;
import io.sparktensor.spark.testing.Queries;
import io.sparktensor.spark.testing.TestSpark;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.spark.TaskContext$;
import org.apache.spark.TaskKilled;
import org.apache.spark.rdd.RDD;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How rows enter and leave the operator. */
class OperatorTest {
  @TempDir Path folder;
  private SparkSession spark;

  @BeforeEach
  void start() {
    spark = Queries.session();
  }

  @Test
  void everyResultTypeEqualsSparksOwnValueByteForByte() {
    Map<String, String> pairs = new LinkedHashMap<>();
    String matrix = "array(array(id, 1, 2), array(3, 4, 5))";
    for (String type :
        List.of("boolean", "tinyint", "smallint", "int", "bigint", "float", "double")) {
      String typed = "CAST(%s AS ARRAY<ARRAY<%s>>)".formatted(matrix, type);
      pairs.put("tensor_to_array(%s, '%s', 2)".formatted(typed, type), typed);
      pairs.put("tensor_item(-id, '%s')".formatted(type), "CAST(-id AS %s)".formatted(type));
    }
    pairs.put("tensor_to_array(sequence(0, 70 * id), 'bigint')", "sequence(0, 70 * id)");
    pairs.put("tensor_to_array(array(id / 4.0, 0.1))", "array(id / 4, 0.1D)");
    pairs.put(
        "tensor_to_array(array_repeat(array(), int(id)), 'int', 2)",
        "array_repeat(CAST(array() AS ARRAY<INT>), int(id))");
    pairs.put("tensor_to_bytes(t)", "t.data");
    pairs.put("tensor_flip(tensor_flip(t))", "t");
    pairs.put(
        "tensor(id * 0, 'bfloat16')",
        "named_struct('dtype', 'bfloat16', 'shape', CAST(array() AS ARRAY<INT>), 'data', X'0000')");
    String ours = String.join(", ", pairs.keySet());
    String guarded =
        pairs.keySet().stream()
            .map(call -> "IF(id >= 0, " + call + ", NULL)")
            .collect(Collectors.joining(", "));
    // Grouping compares rows by their bytes.
    Dataset<Row> distinct =
        spark.sql(
            "SELECT %s FROM ranks UNION SELECT %s FROM ranks UNION SELECT %s FROM ranks"
                .formatted(ours, guarded, String.join(", ", pairs.values())));
    assertThat(distinct.collectAsList()).hasSize(10);
    assertThat(Plans.tensorExecs(distinct)).hasSize(1);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          'complex64' | array(1) | unknown dtype 'complex64'
          'int16' | array(2) | int16 [2] takes 4 bytes, but the data has 3
          'int8' | array(-3) | [-3] has a negative length
          'int8' | array(3, NULL) | NULL as the length of axis 1
          'int8' | array(65536, 65536) | too large
          CAST(NULL AS STRING) | array(3) | its dtype is NULL
          'int8' | CAST(NULL AS ARRAY<INT>) | its shape is NULL
          """)
  void aBadStructNamesItsConsumer(String dtype, String shape, String message) {
    String struct =
        "named_struct('dtype', %s, 'shape', %s, 'data', t.data)".formatted(dtype, shape);
    assertThatThrownBy(
            () ->
                spark.sql("SELECT tensor_sum(tensor_flip(" + struct + ")) FROM vectors").collect())
        .hasMessageContainingAll("tensor_flip: ", message);
  }

  @Test
  void aStructWithoutDataIsNull() {
    assertThat(
            rows(
                spark.sql(
                    """
                    SELECT tensor_to_array(named_struct(
                      'dtype', 'uint8', 'shape', array(3), 'data', IF(id = 1, NULL, t.data)), 'int')
                    FROM vectors""")))
        .startsWith("(0, 1, 2)", "null", "(2, 1, 2)");
  }

  @ParameterizedTest
  @CsvSource({"false, true", "false, false", "true, false"})
  void parquetsVectorsAreReadInPlace(boolean offHeap, boolean dictionary) {
    String path = folder.resolve("table").toString();
    spark
        .sql("SELECT id, IF(id = 1, NULL, t) AS t, t.data, array(id, 7) AS numbers FROM ranks")
        .write()
        .option("parquet.enable.dictionary", dictionary)
        .parquet(path);
    spark.conf().set("spark.sql.columnVector.offheap.enabled", offHeap);
    spark.conf().set("spark.sql.parquet.columnarReaderBatchSize", 3);
    Dataset<Row> query =
        spark
            .read()
            .parquet(path)
            .selectExpr(
                "tensor_to_array(tensor_flip(t), 'int')",
                "tensor_to_array(tensor_from_bytes(data, 'int8', 3), 'int')",
                "tensor_to_array(numbers, 'int')");
    assertThat(rows(query))
        .startsWith("(2, 1, 0) (0, 1, 2) (0, 7)", "null (1, 1, 2) (1, 7)")
        .endsWith("(2, 1, 9) (9, 1, 2) (9, 7)");
    assertThat(operators(query)).containsExactly("Tensor", "FileSourceScan");
    assertThat(Plans.metric(query, "batches")).as("small batches are merged").isEqualTo(1);
  }

  @Test
  void tensorsPassBetweenOperatorsInTheirBuffers() {
    spark.conf().set("spark.tensor.batchBytes", "1k");
    long before = Devices.leasedBytes();
    Dataset<Row> query =
        spark.sql(
            """
            SELECT id, x, tensor_item(tensor_sum(tensor_pad(x, size(x.shape) * 9, value => 1)))
            FROM (SELECT id, tensor(IF(id % 7 = 3, NULL, array_repeat(id, 8))) AS x FROM range(0, 100, 1, 1))""");
    List<Row> rows = query.collectAsList();
    assertThat(operators(query)).containsExactly("Tensor", "Tensor", "Range");
    assertThat(rows).hasSize(100);
    for (Row row : rows) {
      long id = row.getLong(0);
      if (id % 7 == 3) {
        assertThat(row.mkString(" ")).isEqualTo(id + " null null");
      } else {
        byte[] data = row.getStruct(1).getAs("data");
        assertThat(ByteBuffer.wrap(data).order(ByteOrder.LITTLE_ENDIAN).getLong(56)).isEqualTo(id);
        assertThat(row.getDouble(2)).isEqualTo(8.0 * id + 18);
      }
    }
    assertThat(Devices.leasedBytes()).isEqualTo(before);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void aBatchOfOurScanIsTakenWithoutACopy(int keptOneIn) {
    HostMemory memory = Devices.select("jvm").memory();
    TensorColumnBuilder builder = new TensorColumnBuilder(memory, 0);
    builder.appendMany(new TensorType(DType.UINT8, Shape.of(100)), 6);
    Expression column = new BoundReference(0, TensorSchema.TYPE, true);
    SqlArgument argument =
        new SqlArgument(column, SqlArgument.Form.TENSOR, "tensor_sum", "t", null, false);
    TensorColumn scanned = builder.build();
    ColumnVector[] vectors = {new TensorColumnVector(scanned, TensorSchema.TYPE)};
    AtomicInteger tested = new AtomicInteger();
    ChildRows rows =
        ChildRows.ofBatches(
            Scala.iterator(List.of(new ColumnarBatch(vectors, 6)).iterator()),
            row -> tested.getAndIncrement() % keptOneIn == 0,
            row -> row);

    TaskContext$.MODULE$.setTaskContext(TaskContext$.MODULE$.empty());
    try (scanned;
        BatchReader reader =
            new BatchReader(rows, List.of(argument), List.of(), 0, memory, 1000, 1, Metrics.NONE);
        InputBatch batch = reader.get()) {
      assertThat(batch.rows()).isEqualTo(6 / keptOneIn);
      assertThat(((TensorColumn) batch.columns().get(0)).address(2))
          .isEqualTo(scanned.address(2 * keptOneIn));
    } finally {
      TaskContext$.MODULE$.unset();
    }
  }

  @Test
  void eachRowNamesItsOwnFile() {
    for (int file = 0; file < 3; file++) {
      spark
          .table("vectors")
          .where("label = " + file)
          .write()
          .parquet(folder.resolve("f" + file).toString());
    }
    spark.conf().set("spark.sql.files.minPartitionNum", 1);
    spark
        .read()
        .option("recursiveFileLookup", true)
        .parquet(folder.toString())
        .createOrReplaceTempView("files");
    String sum = "tensor_item(tensor_sum(t))";
    for (String rest :
        List.of(
            "tensor_sum(t) FROM files",
            sum + " + 1 FROM files",
            "tensor_add(t, " + sum + ") FROM files",
            "id FROM files WHERE " + sum + " > 0")) {
      Dataset<Row> query = spark.sql("SELECT label, input_file_name(), " + rest);
      assertThat(query.collectAsList())
          .hasSize(10)
          .allSatisfy(
              row -> assertThat(row.getString(1)).contains("/f" + row.getLong(0) + "/part-"));
      assertThat(Plans.metric(Plans.tensorExecs(query).get(0), "batches")).as(rest).isEqualTo(1);
    }
  }

  @Test
  void randomArgumentsDrawAsTheyWouldInAProjection() {
    String range = " FROM range(0, 50, 1, 2)";
    assertThat(
            rows(
                spark.sql(
                    "SELECT tensor_item(rand(1)), tensor_item(rand(1)), rand(2), IF(id >= 0, tensor_item(rand(3)), 0),"
                        + " tensor_item(monotonically_increasing_id(), 'bigint')"
                        + range)))
        .isEqualTo(
            rows(
                spark.sql(
                    "SELECT rand(1), rand(1), rand(2), rand(3), monotonically_increasing_id()"
                        + range)));
  }

  @Test
  void keysAgreeAcrossTypes() {
    String flipped = "tensor_to_array(tensor_random_flip(array(1, 2), 0, 0.5, %s))";
    List<Row> rows =
        spark
            .range(64)
            .selectExpr(
                Stream.of("id", "int(id)", "tinyint(id)", "string(id)", "binary(string(id))")
                    .map(flipped::formatted)
                    .toArray(String[]::new))
            .collectAsList();
    for (Row row : rows) {
      assertThat(row.get(0)).isEqualTo(row.get(1)).isEqualTo(row.get(2));
      assertThat(row.get(3)).isEqualTo(row.get(4));
    }
    assertThat(rows.stream().map(row -> row.get(0)).distinct()).hasSize(2);
    assertThat(rows.stream().map(row -> row.get(3)).distinct()).hasSize(2);
  }

  @Test
  void aRowPastTheLimitCannotFailTheQuery() {
    for (String column :
        List.of(
            "tensor_sum(t, IF(id < 5, 0, 4))",
            "tensor_sum(t), 1 / (id - 5)",
            "tensor(array(array(1), array_repeat(1, IF(id < 5, 1, 2))))")) {
      Dataset<Row> query = spark.sql("SELECT " + column + " FROM vectors");
      assertThat(query.takeAsList(4)).hasSize(4);
      assertThatThrownBy(query::collect).hasMessageMatching("(?s).*(axis|DIVIDE_BY_ZERO).*");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"jvm", "opencl"})
  void batchesAreCutByInputOutputAndPassingBytes(String device) {
    SparkSession own = TestSpark.on(device);
    String rows = " FROM range(0, 600, 1, 1)";
    String large =
        "named_struct('dtype', 'uint8', 'shape', array(4194304), 'data', binary(repeat(char(id % 2 + 1), 4194304)))";
    Dataset<Row> input =
        own.sql("SELECT sum(tensor_item(tensor_center_crop(" + large + ", 1)))" + rows);
    assertThat(rows(input)).containsExactly("900.0");
    assertThat(Plans.metric(input, "batches")).isGreaterThanOrEqualTo(300);

    Dataset<Row> output = own.sql("SELECT sum(tensor_pad_to(array(id), 524288).shape[0])" + rows);
    assertThat(rows(output)).containsExactly(String.valueOf(600 * 524288));
    assertThat(Plans.metric(output, "batches")).isGreaterThanOrEqualTo(300);

    own.conf().set("spark.tensor.batchBytes", "10k");
    Dataset<Row> passing = own.sql("SELECT tensor(id), repeat(string(id % 10), 1000)" + rows);
    assertThat(passing.collectAsList()).hasSize(600);
    assertThat(Plans.metric(passing, "batches")).isGreaterThanOrEqualTo(60);
  }

  @Test
  void tinyRowsAreCutByCount() {
    Dataset<Row> query =
        spark.sql("SELECT sum(tensor_item(id, 'bigint')) FROM range(0, 70000, 1, 1)");
    assertThat(rows(query)).containsExactly(String.valueOf(70_000L * 69_999 / 2));
    assertThat(Plans.metric(query, "batches")).isEqualTo(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"jvm", "opencl"})
  void limitsAndFailuresLeakNothing(String device) {
    SparkSession own = TestSpark.on(device);
    own.conf().set("spark.tensor.batchBytes", "1k");
    String ragged = "array(array(1), array_repeat(1, IF(id < 50, 1, 2)))";
    List<String> failing =
        List.of(
            "tensor_sum(array(id), IF(id < 50, 0, 4))",
            "tensor_add(array(id), " + ragged + ")",
            "IF(id > 40, tensor_add(array(id), " + ragged + "), NULL)",
            "IF(id > 40, tensor_sum(array(id), IF(id < 50, 0, 4)), NULL)");
    long before = Devices.leasedBytes();
    for (String column : failing) {
      String query = "SELECT " + column + " FROM range(0, 100, 1, 1)";
      assertThat(own.sql(query + " LIMIT 1").collectAsList()).hasSize(1);
      assertThatThrownBy(() -> own.sql(query).collect()).hasMessageContaining("axis");
      assertThat(Devices.leasedBytes()).as(column).isEqualTo(before);
    }
  }

  @Test
  void twoHundredLimitsAndAsManyFailuresLeaveMemoryWhereItBegan() {
    SparkSession own = TestSpark.on(Devices.OPENCL_AS_GPU);
    own.conf().set("spark.tensor.batchBytes", "1k");
    String query = "SELECT tensor_sum(array(id), IF(id < 100, 0, 4)) FROM range(0, 200, 1, 1)";
    // Each run of these is a job of its own, without planning it again.
    RDD<InternalRow> limited = own.sql(query + " LIMIT 1").queryExecution().toRdd();
    RDD<InternalRow> failing = own.sql(query).queryExecution().toRdd();
    long before = Devices.leasedBytes();
    for (int run = 0; run < 200; run++) {
      assertThat(limited.count()).isEqualTo(1);
      assertThatThrownBy(failing::count).hasMessageContaining("axis 4");
      assertThat(Devices.leasedBytes()).isEqualTo(before);
    }
  }

  @Test
  void aCancelledJobStopsAndReleasesItsMemory() throws InterruptedException {
    CountDownLatch killed = new CountDownLatch(1);
    SparkListener listener =
        new SparkListener() {
          @Override
          public void onTaskEnd(SparkListenerTaskEnd end) {
            if (end.reason() instanceof TaskKilled) {
              killed.countDown();
            }
          }
        };
    spark.sparkContext().addSparkListener(listener);
    long before = Devices.leasedBytes();
    CompletableFuture<Void> job =
        CompletableFuture.runAsync(
            () -> {
              spark.sparkContext().setJobGroup("endless", "", false);
              spark
                  .sql("SELECT max(tensor_item(array(id))) FROM range(0, 1000000000000, 1, 1)")
                  .collect();
            },
            task -> new Thread(task).start());
    while (Devices.leasedBytes() == before && !job.isDone()) {
      Thread.sleep(5);
    }
    spark.sparkContext().cancelJobGroup("endless");
    assertThatThrownBy(job::join).hasMessageContaining("cancelled");
    assertThat(killed.await(2, TimeUnit.MINUTES)).isTrue();
    spark.sparkContext().removeSparkListener(listener);
    assertThat(Devices.leasedBytes()).isEqualTo(before);
  }

  @Test
  void oneExpressionServesManyThreads() {
    Expression call =
        spark
            .sql("SELECT tensor_item(tensor_add(array(id), 1), 'bigint') FROM range(1)")
            .queryExecution()
            .analyzed()
            .expressions()
            .head()
            .children()
            .head();
    Expression bound = bind(call);
    assertThat(
            LongStream.range(0, 2000)
                .parallel()
                .allMatch(
                    id -> bound.eval(new GenericInternalRow(new Object[] {id})).equals(id + 1)))
        .isTrue();
  }

  private static Expression bind(Expression expression) {
    return expression instanceof Attribute
        ? new BoundReference(0, DataTypes.LongType, false)
        : expression.mapChildren(OperatorTest::bind);
  }
}
