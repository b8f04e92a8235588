package io.sparktensor.spark.exec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparktensor.gpu.runtime.Devices;
import io.sparktensor.spark.Tensor;
import io.sparktensor.spark.format.NumpyFiles;
import io.sparktensor.spark.testing.Plans;
import io.sparktensor.spark.testing.Queries;
import io.sparktensor.spark.testing.TestSpark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.functions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The aggregates in the places that SQL allows them, beside Spark's own on the same numbers. */
class AggregateQueriesTest {
  private final SparkSession spark = TestSpark.on("jvm");

  @BeforeEach
  void createView() {
    spark.conf().set("spark.tensor.batchBytes", "256");
    spark.sql(
        """
        CREATE TEMP VIEW numbers AS
        SELECT id, id % 3 AS a, id DIV 50 AS b, x, tensor(x) AS t
        FROM (SELECT id, IF(id % 11 = 0, NULL, id * id % 17) AS x FROM range(0, 200, 1, 2))""");
  }

  /** In each query, {@code SUM<@>} stands for a sum of x or of t; a clause may follow a bar. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT SUM<@> FROM numbers WHERE id < 0",
        "SELECT a, SUM<@>, count(*), count(t), first(id), collect_list(id) FROM (SELECT /*+ COALESCE(1) */ * FROM numbers) GROUP BY a",
        "SELECT a + b, SUM<@>, SUM<@|FILTER (WHERE id % 2 = 0)>, SUM<@|FILTER (WHERE id < 0)> FROM numbers GROUP BY a + b HAVING SUM<@> > 150",
        "SELECT a, SUM<DISTINCT @>, SUM<@> FROM numbers GROUP BY a",
        "SELECT a, SUM<DISTINCT @>, SUM<@>, count(DISTINCT b) FROM numbers GROUP BY a",
        "SELECT lower(k), SUM<@> FROM (SELECT *, elt(a + 1, 'a', 'A', 'b') COLLATE utf8_lcase k FROM numbers) GROUP BY k",
        "SELECT SUM<@>, first(id) FROM (SELECT *, array(IF(id = 0, 'a', 'A') COLLATE utf8_lcase) k FROM numbers WHERE id < 9) GROUP BY k",
        "SELECT a, b, SUM<@> FROM numbers GROUP BY ROLLUP(a, b)",
        "SELECT id, SUM<@|OVER (PARTITION BY a ORDER BY id)>, SUM<@|OVER (PARTITION BY a ORDER BY id ROWS 2 PRECEDING)> FROM numbers",
        "SELECT id, (SELECT SUM<@> FROM numbers WHERE a = r.id) FROM range(4) r",
      })
  void agreesWithSparksOwnSum(String query) {
    String call = "SUM<([^|>]*)@\\|?((?:[^>]|> \\d+\\))*)>";
    List<Row> expected = spark.sql(query.replaceAll(call, "sum($1x) $2")).collectAsList();
    assertThat(
            spark
                .sql(query.replaceAll(call, "tensor_item(tensor_sum_agg($1t) $2, 'bigint')"))
                .collectAsList())
        .isNotEmpty()
        .containsExactlyInAnyOrderElementsOf(expected);
  }

  /** The operator that makes the tensors hands these columns on in batches where Spark can. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "named_struct('s', array(string(a) COLLATE unicode_ci))",
        "struct(string(a), binary(string(a)), a = 1, tinyint(a), smallint(a), float(a), a * 1.5, CAST(a AS DECIMAL(5, 1)), CAST(a AS DECIMAL(12, 1)), date_from_unix_date(a), timestamp(a), array(CAST(timestamp(a) AS TIMESTAMP_NTZ)), IF(a = 1, NULL, struct(array(struct(a)))))",
        "CAST(timestamp(a) AS TIMESTAMP_NTZ)",
        "struct(make_ym_interval(int(a)), make_dt_interval(int(a)), NULL)",
      })
  void keysOfAnyTypeGroupAsInSpark(String key) {
    String query = "SELECT to_json(struct(k)), %s FROM (SELECT *, %s AS k FROM numbers) GROUP BY k";
    assertThat(
            spark
                .sql(query.formatted("tensor_item(tensor_sum_agg(id), 'bigint')", key))
                .collectAsList())
        .hasSize(3)
        .containsExactlyInAnyOrderElementsOf(
            spark.sql(query.formatted("sum(id)", key)).collectAsList());
  }

  @Test
  void aFileIsFoldedWhereItWasRead(@TempDir Path folder) throws IOException {
    int rows = 600;
    int size = 2048;
    byte[] pixels = NumpyFiles.noise(rows * size);
    Path file =
        Files.write(
            folder.resolve("images.npy"), NumpyFiles.npy("|u1", false, pixels, rows, 32, 64));
    long[][] sums = new long[3][size];
    for (int i = 0; i < pixels.length; i++) {
      sums[i / size % 3][i % size] += pixels[i] & 0xFF;
    }
    SparkSession gpu = TestSpark.on(Devices.OPENCL_AS_GPU);
    gpu.read().format("tensor").load(file.toString()).createOrReplaceTempView("images");
    long leased = Devices.leasedBytes();
    Dataset<Row> query =
        gpu.sql(
            "SELECT index % 3, tensor_sum_agg(tensor), tensor_mean_agg(tensor) FROM images GROUP BY 1");

    assertThat(query.collectAsList())
        .hasSize(3)
        .allSatisfy(
            row -> {
              long[] sum = sums[(int) row.getLong(0)];
              assertThat(Tensor.fromRow(row.getStruct(1)).toLongs()).isEqualTo(sum);
              assertThat(Tensor.fromRow(row.getStruct(2)).toDoubles())
                  .isEqualTo(Arrays.stream(sum).mapToDouble(total -> total / 200.0).toArray());
            });
    SparkPlan operator = Plans.nodes(query, "TensorPartialsExec").get(0);
    assertThat(operator.children().head().nodeName()).startsWith("Scan");
    assertThat(Plans.metric(operator, "numOutputRows")).isEqualTo(3);
    assertThat(Plans.metric(operator, "uploadBytes"))
        .isBetween((long) pixels.length, pixels.length + 4096L);
    assertThat(Devices.leasedBytes()).isEqualTo(leased);
  }

  @Test
  void aComputedKeyPutsNoCopyBelowTheFunctions() {
    Dataset<Row> query =
        spark.sql(
            "SELECT id % 2, tensor_item(tensor_sum_agg(tensor_mul(id, 2))) FROM range(5) GROUP BY 1");
    assertThat(query.collectAsList())
        .containsExactlyInAnyOrder(RowFactory.create(0L, 12.0), RowFactory.create(1L, 8.0));
    assertThat(Plans.nodes(query, "ProjectExec")).isEmpty();
  }

  @Test
  void pivots() {
    Row row =
        spark
            .sql(
                """
                SELECT * FROM (SELECT id % 2 AS b, id * id AS x FROM range(4))
                PIVOT (tensor_var_agg(x, 1) FOR b IN (0, 1))""")
            .first();
    assertThat(Tensor.fromRow(row.getStruct(0)).toDoubles()).containsExactly(8);
    assertThat(Tensor.fromRow(row.getStruct(1)).toDoubles()).containsExactly(32);
  }

  @Test
  @Tag("slow")
  void aMillionGroupsPassThroughABoundedTable() {
    spark.conf().set("spark.tensor.batchBytes", "64k");
    // The first thousand keys come back at the end, long after the table has let them go.
    Dataset<Row> query =
        spark.sql(
            """
            SELECT count(*), count_if(tensor_item(top) = IF(key < 1000, key + 1000000, key)) FROM (
              SELECT id % 1000000 AS key, tensor_max_agg(id) AS top FROM range(0, 1001000, 1, 1) GROUP BY 1)""");

    assertThat(query.collectAsList()).containsExactly(RowFactory.create(1_000_000L, 1_000_000L));
    SparkPlan operator = Plans.nodes(query, "TensorPartialsExec").get(0);
    assertThat(Plans.metric(operator, "numOutputRows")).isEqualTo(1_001_000);
    // The one launch of each batch makes the tensors: a row that is alone needs no fold.
    assertThat(Plans.metric(operator, "kernelLaunches"))
        .isEqualTo(Plans.metric(operator, "batches"));
  }

  /** 600 rows of 1,000 floats, in one batch. Each state takes 8,000 bytes, and each row 4,000. */
  @ParameterizedTest
  @CsvSource({"0, 3, 0", "id % 3, 3, 0", "'IF(id < 2, id, 2 + id % 3)', 3, 2"})
  void aComputedArgumentStaysOnTheDevice(String key, int runs, int rowsAlone) {
    SparkSession gpu = TestSpark.on(Devices.OPENCL_AS_GPU);
    String query = "SELECT %s AS k, %s FROM range(0, 600, 1, 1) GROUP BY k";
    String tensors = "tensor_pad_to(tensor(array(id), 'float32'), array(1000), 1)";
    Dataset<Row> means = gpu.sql(query.formatted(key, "tensor_mean_agg(%s)".formatted(tensors)));

    assertThat(means.collectAsList())
        .map(row -> row.get(0) + " " + Tensor.fromRow(row.getStruct(1)).toDoubles()[0])
        .containsExactlyInAnyOrderElementsOf(
            Queries.rows(gpu.sql(query.formatted(key, "double(float(avg(id)))"))));
    assertThat(Plans.tensorExecs(means)).isEmpty();
    assertThat(Plans.metric(Plans.nodes(means, "TensorPartialsExec").get(0), "downloadBytes"))
        .isEqualTo(runs * 8000L + rowsAlone * 4000L);
  }

  @Test
  void aFilteredAndRenamedScanFeedsTheFoldDirectly(@TempDir Path folder) {
    spark.table("numbers").write().mode("append").format("tensor").save(folder.toString());
    Dataset<Row> query =
        spark
            .read()
            .format("tensor")
            .load(folder.toString())
            .where("a = 1")
            .selectExpr("t AS image", "b + 1 AS key")
            .groupBy("key")
            .agg(functions.expr("tensor_item(tensor_sum_agg(tensor_mul(image, 2)), 'bigint')"));

    assertThat(query.collectAsList())
        .containsExactlyInAnyOrderElementsOf(
            spark
                .sql("SELECT b + 1, sum(2 * x) FROM numbers WHERE a = 1 GROUP BY 1")
                .collectAsList());
    assertThat(Queries.operators(query)).endsWith("TensorPartials", "FileSourceScan");
  }

  @ParameterizedTest
  @ValueSource(strings = {"jvm", Devices.OPENCL_AS_GPU})
  void aRowThatTheDeviceRefusesIsNotFolded(String device) {
    String query =
        "SELECT tensor_item(tensor_sum_agg(%s(tensor_take(array(10, 20, 30), array(id), 0)))) FROM range(0, 5, 1, 1)";
    SparkSession session = TestSpark.on(device);
    assertThat(session.sql(query.formatted("try_tensor")).first().getDouble(0)).isEqualTo(60);
    assertThatThrownBy(session.sql(query.formatted("tensor"))::collect)
        .hasMessageContaining("tensor_take");
  }

  @Test
  void otherAggregatesSeeEachRowOnceWhenTheTableIsHandedOn() {
    spark.conf().set("spark.tensor.batchBytes", "64k");
    Dataset<Row> query =
        spark.sql(
            """
            SELECT count_if(n = 4 AND tensor_item(total) = own) FROM (
              SELECT count(*) AS n, sum(id) AS own, tensor_sum_agg(id) AS total
              FROM range(0, 160000, 1, 1) GROUP BY id DIV 2 % 40000)""");
    assertThat(query.first().getLong(0)).isEqualTo(40_000);
  }

  @Test
  void stacksInOrderAndPads() {
    Row row =
        spark
            .sql(
                """
                SELECT tensor_stack_agg(t, day, pad_value => -1), tensor_var_agg(size(t), ddof => one),
                  tensor_sum_agg(1, NULL)
                FROM VALUES (DATE'2024-03-01', array(array(1), array(2)), 1), (DATE'2024-01-01', array(array(3, 4)), 1),
                  (NULL, array(array(9)), NULL), (DATE'2024-01-01', NULL, NULL) AS data(day, t, one)""")
            .first();
    assertThat(Tensor.fromRow(row.getStruct(0)))
        .isEqualTo(Tensor.of(new int[] {3, 4, -1, -1, 1, -1, 2, -1}).reshape(2, 2, 2));
    assertThat(Tensor.fromRow(row.getStruct(1)).toDoubles()).containsExactly(0.5);
    assertThat(row.isNullAt(2)).isTrue();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          tensor_mean_agg(sequence(0, id DIV 2)) | tensor_mean_agg: a group has rows of shapes [1] and [2]
          tensor_stack_agg(sequence(0, id), id) | tensor_stack_agg: a group has rows of shapes [1] and [2]; pass pad_value
          tensor_stack_agg(id, id DIV 2) | tensor_stack_agg: two rows of a group have the order 0
          tensor_stack_agg(id, id, 0.5) | tensor_stack_agg: int64 cannot hold the value 0.5
          tensor_stack_agg(id, map(1, id)) | tensor_stack_agg: order must be a value that SQL can sort by
          tensor_std_agg(id, ddof => id) | tensor_std_agg: ddof must be the same throughout a group, but is 0 and 1
          tensor_max_agg('a') | tensor_max_agg: t must be a tensor
          """)
  void refusesClearly(String call, String message) {
    assertThatThrownBy(() -> spark.sql("SELECT " + call + " FROM range(0, 4, 1, 1)").collect())
        .hasMessageContaining(message);
  }
}
