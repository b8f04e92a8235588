package io.sparktensor.spark.expression;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparktensor.spark.testing.Plans;
import io.sparktensor.spark.testing.Queries;
import io.sparktensor.spark.testing.TestSpark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TryTensorTest {
  /** In row 1 of three, each column holds something that a function refuses. */
  private static final String ROWS =
      """
      SELECT id, array(id, 5) good, IF(id = 1, 4, 0) axis, IF(id = 1, 1.5, 1.0) p,
        array(IF(id = 1, NULL, 0)) axes,
        named_struct('dtype', 'uint8', 'shape', array(IF(id = 1, 3, 2)), 'data', X'0102') malformed,
        array(array(1), sequence(2, IF(id = 1, 3, 2))) ragged,
        CAST(array(1, IF(id = 1, 300, 2)) AS ARRAY<DECIMAL(5, 0)>) decimals,
        IF(id = 1, X'00', tensor_encode_image(tensor(array(array(1, 2)), 'uint8'), 'bmp')) image
      FROM range(0, 3, 1, 1)""";

  /** Expressions, and what they give in rows 0 and 2. */
  private static final Map<String, String> CHAINS =
      Map.ofEntries(
          Map.entry("tensor_item(tensor_sum(good, axis))", "5.0 7.0"),
          Map.entry("tensor_sum(good, axes).dtype", "int64 int64"),
          Map.entry("tensor_to_array(tensor_random_flip(good, 0, p, id), 'int')", "[5, 0] [5, 2]"),
          Map.entry("tensor_to_string(tensor_flip(malformed))", "uint8[2] [2, 1] uint8[2] [2, 1]"),
          Map.entry("tensor_nonzero(ragged)", "[[0, 0], [1, 0]] [[0, 0], [1, 0]]"),
          Map.entry("tensor_to_array(tensor(decimals, 'uint8'))", "[1.0, 2.0] [1.0, 2.0]"),
          Map.entry("tensor_item(tensor_sum(tensor_decode_image(image))) + 1", "10.0 10.0"),
          Map.entry("tensor_item(tensor(axis * 100), 'tinyint')", "0 0"),
          Map.entry("tensor_to_array(array(1, axis * 100), 'tinyint')", "[1, 0] [1, 0]"),
          Map.entry("tensor_to_array(tensor_take(good, array(axis)), 'int')", "[0] [2]"),
          Map.entry("tensor_item(tensor_topk(good, 1, axis).indices)", "1.0 1.0"),
          Map.entry("tensor_tiles(malformed, 1).origin", "[[0], [1]] [[0], [1]]"),
          Map.entry("tensor_concat(tensor_unstack(ragged)).shape", "[2] [2]"));

  private static SparkSession session(String device) {
    SparkSession spark = TestSpark.on(device);
    Dataset<Row> rows = spark.sql(ROWS);
    spark
        .createDataFrame(rows.collectAsList(), rows.schema())
        .coalesce(1)
        .localCheckpoint()
        .createOrReplaceTempView("rows");
    return spark;
  }

  private static Dataset<Row> assertChains(SparkSession spark, String around) {
    List<String> chains = CHAINS.keySet().stream().sorted().toList();
    Dataset<Row> query =
        spark
            .table("rows")
            .selectExpr(
                chains.stream()
                    .map(chain -> "CAST(" + around.formatted(chain) + " AS STRING)")
                    .toArray(String[]::new));
    List<Row> rows = query.collectAsList();
    for (int i = 0; i < chains.size(); i++) {
      assertThat(rows.get(0).get(i) + " " + rows.get(2).get(i))
          .as(chains.get(i))
          .isEqualTo(CHAINS.get(chains.get(i)));
      assertThat(rows.get(1).get(i)).as(chains.get(i)).isNull();
    }
    return query;
  }

  @ParameterizedTest
  @ValueSource(strings = {"jvm", "opencl"})
  void chainsStayBatched(String device) {
    Dataset<Row> query = assertChains(session(device), "try_tensor(%s)");
    assertThat(Queries.explain(query)).doesNotContain("row by row");
    Plans.assertRanOn(query, device);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "IF(id >= 0, try_tensor(%s), NULL)",
        "try_tensor(coalesce(CAST(%s AS STRING), 'other'))"
      })
  void rowByRowMeansTheSame(String around) {
    assertThat(Queries.explain(assertChains(session("jvm"), around))).contains("row by row");
  }

  @Test
  void aChainIsOneFormulaAndKeepsItsName() {
    Dataset<Row> query =
        session("jvm")
            .sql("SELECT try_tensor(tensor_item(tensor_sum(tensor_flip(good, axis)))) FROM rows");
    assertThat(Queries.rows(query)).containsExactly("5.0", "null", "7.0");
    assertThat(query.columns())
        .containsExactly("try_tensor(tensor_item(tensor_sum(tensor_flip(good, axis))))");
    assertThat(Plans.tensorExecs(query)).hasSize(1);
  }

  @Test
  void otherSqlKeepsItsMeaning() {
    SparkSession spark = session("jvm");
    spark.sql(
        "CREATE TEMPORARY FUNCTION total(x ARRAY<BIGINT>, a INT) RETURNS DOUBLE RETURN tensor_item(tensor_sum(x, a))");
    Dataset<Row> query =
        spark.sql(
            """
        SELECT try_tensor(tensor_item(tensor_sum(good, axis)) BETWEEN 0 AND 6),
          try_tensor(tensor_item(tensor_add(1, coalesce(tensor_item(tensor_sum(good, axis)), 0)))),
          try_tensor(coalesce(tensor_item(tensor_sum(good, nullif(axis, 4))), 0)),
          try_tensor(transform(array(axis), a -> tensor_item(tensor_sum(good, a)))[0]),
          try_tensor(IF(id = 1, tensor_item(array(1, 2)), 0)),
          try_tensor(total(good, axis)),
          try_tensor(try_tensor(tensor_item(tensor(id), 'int')))
        FROM rows""");
    assertThat(Queries.rows(query))
        .containsExactly(
            "true 6.0 5.0 5.0 0.0 5.0 0",
            "null null 0.0 null null null 1",
            "false 8.0 7.0 7.0 0.0 7.0 2");
  }

  @Test
  void coversTheArgumentsOfAUsersFunction() {
    SparkSession spark = session("jvm");
    spark.sql(
        "CREATE TEMPORARY FUNCTION doubled(x STRUCT<dtype: STRING, shape: ARRAY<INT>, data: BINARY>) RETURN tensor_add(x, x)");
    for (String sql :
        List.of(
            "try_tensor(tensor_item(tensor_sum(doubled(tensor_decode_image(image)))))",
            "tensor_item(tensor_sum(try_tensor(doubled(tensor_decode_image(image)))))")) {
      Dataset<Row> query = spark.sql("SELECT " + sql + " FROM rows");
      assertThat(Queries.rows(query)).containsExactly("18.0", "null", "18.0");
      assertThat(Queries.explain(query)).doesNotContain("row by row");
    }
  }

  @Test
  void worksInsideAndAroundAnAggregate() {
    Dataset<Row> query =
        session("jvm")
            .sql(
                """
        SELECT tensor_item(tensor_sum_agg(try_tensor(tensor_sum(good, axis)))),
          try_tensor(tensor_item(tensor_sum_agg(good))),
          try_tensor(tensor_to_array(tensor_sum_agg(good)))
        FROM rows""");
    assertThat(Queries.rows(query)).containsExactly("12.0 null (3.0, 15.0)");
  }

  @Test
  void faultyLiteralsOutsideItStillFailAnalysis() {
    for (String sql :
        List.of(
            "SELECT try_tensor(tensor(1)), tensor_flip(array(1), 9)",
            "VALUES (tensor_flip(array(1), 9))",
            "SELECT (SELECT max(tensor_item(tensor_flip(array(id), 9))) FROM range(0))")) {
      assertThatThrownBy(() -> TestSpark.on("jvm").sql(sql))
          .isInstanceOf(AnalysisException.class)
          .hasStackTraceContaining("tensor_flip: axis 9 is out of range");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      tensor_resize(array(id), 8, 'bilnear') | tensor_resize: unknown method 'bilnear'
      tensor_decode_image(binary(string(id)), 'rgbb') | 'rgbb'
      tensor_sum(tensor_cast(array(id), 'flaot32')) | 'flaot32'
      tensor(array(id * 1.5), 'flaot32') | 'flaot32'
      coalesce(tensor_pad(array(id), 1, concat('ed', 'gy')), NULL) | tensor_pad: unknown mode 'edgy'
      tensor_pad(array(array(1), array(2, 3)), 1, 'edgy') | tensor_pad: unknown mode 'edgy'
      tensor_flip(array(id), 9) | tensor_flip: axis 9 is out of range
      tensor_sum(array(id), array(0, NULL)) | tensor_sum: axes holds NULL
      tensor_random_flip(array(id), 0, 1.5, id) | tensor_random_flip: p
      tensor_topk(array(id), -1) | tensor_topk: k is -1; use 0 or more
      tensor_quantile(array(id), 50) | tensor_quantile: q is 50.0
      tensor_quantile(array(id), array(0.5, 75)) | tensor_quantile: q is 75.0
      id | put it around the call that may fail
      array(id)[0] + 1 | put it around the call that may fail
      (SELECT tensor_sum(array(1))) | put it around the call that may fail
      tensor_sum_agg(tensor_flip(array(id))) | put it around the call inside
      tensor_sum_agg(id) OVER () | put it around the call inside
      """)
  void whatIsNoRowsFaultFailsAnalysis(String expression, String message) {
    SparkSession spark = TestSpark.on("jvm");
    assertThatThrownBy(() -> spark.sql("SELECT try_tensor(" + expression + ") FROM range(3)"))
        .isInstanceOf(AnalysisException.class)
        .hasMessageContaining(message);
  }

  @Test
  void findsCorruptImages(@TempDir Path folder) throws IOException {
    SparkSession spark = TestSpark.on("jvm");
    byte[] image =
        spark.sql("SELECT tensor_encode_image(tensor(array(array(7)), 'uint8'))").head().getAs(0);
    Files.write(folder.resolve("whole.png"), image);
    Files.write(folder.resolve("cut.png"), Arrays.copyOf(image, image.length / 2));
    Dataset<Row> corrupt =
        spark
            .read()
            .format("binaryFile")
            .load(folder.toString())
            .selectExpr("path", "try_tensor(tensor_decode_image(content)) AS tensor")
            .where("tensor IS NULL")
            .select("path");
    assertThat(Queries.rows(corrupt)).singleElement().asString().endsWith("cut.png");
  }

  @Test
  void faultyLiteralsGiveNull() {
    Dataset<Row> query =
        session("jvm")
            .sql(
                """
        SELECT try_tensor(tensor_reshape(tensor(array(1, 2, 3)), array(2, 2))),
          try_tensor(tensor_sum(tensor_flip(good, 3))),
          try_tensor(tensor_add(good, array(array(1), array(2, 3)))),
          try_tensor(tensor_add(good, tensor_reshape(array(1, 2, 3), 2))),
          try_tensor(tensor_add(good, tensor_item(tensor(300), 'tinyint'))),
          try_tensor(tensor_decode_image(X'00', 'L')),
          try_tensor(tensor_decode_npy(X'00')),
          try_tensor(array(tensor_item(array(1, 2))))
        FROM rows WHERE id = 0""");
    assertThat(Queries.rows(query)).containsExactly("null null null null null null null null");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      try_tensor(tensor_sum(good, axis)), tensor_sum(good, axis) FROM rows | axis 4 is out of range
      try_tensor(tensor_sum(malformed)), tensor_flip(malformed) FROM rows | tensor_flip: uint8 [3] takes 3 bytes
      try_tensor(tensor_sum(x)) FROM (SELECT tensor_flip(good, axis) x FROM rows) | tensor_flip: axis 4
      tensor_sum(try_tensor(tensor_flip(good)), axis) FROM rows | tensor_sum: axis 4
      try_tensor(tensor_add(good, 1 / (id - 1))) FROM rows | DIVIDE_BY_ZERO
      try_tensor(coalesce(tensor_item(tensor_sum(good)), 0) / (id - 1)) FROM rows | DIVIDE_BY_ZERO
      """)
  void otherErrorsSurface(String select, String message) {
    assertThatThrownBy(() -> session("jvm").sql("SELECT " + select).collectAsList())
        .hasStackTraceContaining(message);
  }

  @Test
  void aFailureDoesNotSpreadToAColumnThatSharesAPart() {
    Dataset<Row> query =
        session("jvm")
            .sql(
                """
        SELECT try_tensor(tensor_item(tensor_sum(tensor_flip(good), axis))),
          try_tensor(tensor_item(tensor_sum(tensor_flip(good)))), tensor_item(tensor_sum(tensor_flip(good)))
        FROM rows""");
    assertThat(Queries.rows(query)).containsExactly("5.0 5.0 5.0", "null 6.0 6.0", "7.0 7.0 7.0");
  }

  @Test
  void aWrongTypeAndAMissingDeviceAreNoRowsFault() {
    SparkSession spark = session("jvm");
    assertThatThrownBy(() -> spark.sql("SELECT try_tensor(tensor_sum(image)) FROM rows"))
        .isInstanceOf(AnalysisException.class)
        .hasMessageContaining("t must be a tensor");
    spark.conf().set("spark.tensor.device", "abacus");
    assertThatThrownBy(
            () -> spark.sql("SELECT try_tensor(array(tensor_sum(good))) FROM rows").collectAsList())
        .hasStackTraceContaining("'abacus'");
  }
}
