package io.sparktensor.spark.source;

import static io.sparktensor.spark.source.Failures.messageOf;
import static io.sparktensor.spark.source.Tables.describe;
import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.spark.testing.TestSpark;
import java.util.stream.Stream;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Other libraries' tensors and the types that Spark lacks, from {@code tables/make.py}. */
class TableTypesTest {
  private final SparkSession spark = TestSpark.on("jvm");

  @ParameterizedTest
  @ValueSource(strings = {"extensions.arrows", "extensions.parquet"})
  void raysAndHuggingFacesTypesAreTensors(String name) {
    String[] texts =
        Stream.of("ray", "pickled", "ragged", "square", "growing", "bits", "hollow", "old")
            .map("concat(%1$s.dtype, string(%1$s.shape), hex(%1$s.data)) AS %1$s"::formatted)
            .toArray(String[]::new);
    assertThat(describe(read(name).selectExpr(texts)))
        .containsExactly(
            "ray string: int8[2, 2]01020304 | null | int8[2, 2]05060708",
            "pickled string: int8[1, 2, 1, 2]01020304 | null | int8[1, 2, 1, 2]05060708",
            "ragged string: int8[3, 1]010203 | null | int8[0, 5]",
            "square string: int16[2, 2]0100020003000400 | null | int16[2, 2]0500060007000800",
            "growing string: uint8[3, 1, 2]010203040506 | null | uint8[0, 1, 2]",
            "bits string: bool[1, 1, 1, 1, 2]0100 | null | null",
            "hollow string: int8[2, 0] | null | int8[0, 0]",
            "old string: int8[2, 2]01020304 | null | int8[2, 2]05060708");
  }

  @ParameterizedTest
  @ValueSource(strings = {"extensions.arrows", "extensions.parquet"})
  void whatIsNoTensorOrIsAskedForAsAnArrayReadsAsItsStorage(String name) {
    assertThat(describe(read(name).select("changed", "words")))
        .containsExactly(
            "changed array<tinyint>: [1, 2, 3, 4] | null | [5, 6, 7, 8]",
            "words array<array<string>>: [[a, b]] | null | null");
    assertThat(describe(load(reader().schema("runs array<tinyint>"), name)))
        .containsExactly("runs array<tinyint>: [1, 2, 3, 4] | null | [5, 6, 7, 8]");
  }

  @ParameterizedTest
  @ValueSource(strings = {"extensions.arrows", "extensions.parquet"})
  void rowsThatBreakTheirTypeAreRefused(String name) {
    Dataset<Row> table = read(name);
    assertThat(messageOf(table.select("runs")::collect))
        .contains(name + ": column 'runs': ", "pickles are never run");
    assertThat(messageOf(table.select("short")::collect)).contains("[5] has 5 elements");
    assertThat(messageOf(table.select("uneven")::collect))
        .contains("axis 1 is declared with length 2, but a list there has 1");
    assertThat(messageOf(table.select("tall")::collect))
        .contains("axis 0 is declared with length 1, but a list there has 2");
    assertThat(messageOf(table.select("holed")::collect)).contains("NULL list");
  }

  @ParameterizedTest
  @ValueSource(strings = {"extra.arrows", "extra.parquet", "extra-brotli.parquet"})
  void typesThatSparkLacksKeepTheirValues(String name) {
    spark.conf().set("spark.sql.session.timeZone", "UTC");
    String time = "INTERVAL '0 %s' DAY TO SECOND";
    String clock = time.formatted("01:02:03.004");
    String times = "interval day to second: " + clock + " | null | " + time;
    assertThat(describe(read(name).drop("wide")))
        .containsExactly(
            "float32 float: 1.5 | null | -2.0",
            "half float: -1.5 | null | Infinity",
            "halves array<float>: [0.25, null, 3.0] | null | []",
            "nanos timestamp_ntz: 1969-12-31 23:59:59.999999 | null | 1970-01-01 00:00:00.000001",
            "instant timestamp: 1970-01-01 00:00:00 | null | 1970-01-02 00:00:00",
            "millis " + times.formatted("00:00:00"),
            "micros " + times.formatted("00:00:00.000001"),
            "fine " + times.formatted("00:00:00.000001"),
            "price decimal(5,2): -123.45 | null | 0.01",
            "total decimal(12,0): -100000000000 | null | 1",
            "uuid binary: 0123456789abcdef | null | fedcba9876543210",
            "nested struct<a:tinyint,b:map<string,interval day to second>>: {1, {k -> %s}} | null | {2, {}}"
                .formatted(clock));
    assertThat(read(name).where("half < 0 AND nanos < TIMESTAMP_NTZ'1970-01-01'").count()).isOne();
  }

  @Test
  void parquetsStoredValuesCanStillBeAskedFor() {
    Dataset<Row> stored =
        load(reader().schema("nanos bigint, wide array<binary>"), "extra.parquet");
    assertThat(stored.selectExpr("nanos", "right(hex(wide[0]), 4)").head().mkString(" "))
        .isEqualTo("-1 0001");
    spark.conf().set("spark.sql.legacy.parquet.nanosAsLong", true);
    assertThat(describe(read("extra.parquet").select("nanos")))
        .containsExactly("nanos bigint: -1 | null | 1500");
  }

  @Test
  void aColumnWithNoSqlTypeIsRefusedOnlyWhenItIsUsed() {
    spark.conf().set("spark.sql.files.ignoreCorruptFiles", true);
    for (String name : new String[] {"extra.arrows", "extra.parquet"}) {
      assertThat(messageOf(read(name).select("wide")::collect))
          .contains(name + ": column 'wide': ", "(50", "has no SQL type");
    }
    assertThat(read("union.arrows").select("id").head().getLong(0)).isEqualTo(7);
    assertThat(messageOf(read("union.arrows")::collect))
        .contains("column 'union': Arrow's Union", "has no SQL type");
  }

  private DataFrameReader reader() {
    return spark.read().format("tensor");
  }

  private Dataset<Row> read(String name) {
    return load(reader(), name);
  }

  private static Dataset<Row> load(DataFrameReader reader, String name) {
    return reader.load(Tables.resource("tables/" + name));
  }
}
