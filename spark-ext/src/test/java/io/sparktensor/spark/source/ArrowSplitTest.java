package io.sparktensor.spark.source;

import static io.sparktensor.spark.source.Tables.describe;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.sparktensor.spark.testing.TestSpark;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Queries of the files that {@code arrow/make.py} wrote with PyArrow. */
class ArrowSplitTest {
  private final SparkSession spark = TestSpark.on("jvm");

  @ParameterizedTest
  @ValueSource(strings = {"values.arrow", "values-lz4.arrows"})
  void everyTypeKeepsItsValues(String name) {
    spark.conf().set("spark.sql.session.timeZone", "UTC");
    assertThat(describe(read(name)))
        .containsExactly(
            "bool boolean: true | null | false",
            "int8 tinyint: -128 | null | 1",
            "int16 smallint: -32768 | null | 1",
            "int32 int: -2147483648 | null | 1",
            "uint8 smallint: 255 | null | 1",
            "uint16 int: 65535 | null | 1",
            "uint32 bigint: 4294967295 | null | 1",
            "uint64 decimal(20,0): 18446744073709551615 | null | 1",
            "float16 float: -1.5 | null | Infinity",
            "float64 double: 0.1 | null | -2.0",
            "decimal decimal(5,2): -123.45 | null | 0.01",
            "string string: é | null | ",
            "large string: longer than twelve bytes | null | b",
            "view string: longer than twelve bytes | null | short",
            "binary binary: ab | null | cd",
            "category string: cat | null | dog",
            "date date: 1969-12-31 | null | 2024-02-29",
            "nanos timestamp_ntz: 1969-12-31 23:59:59.999999 | null | 1970-01-01 00:00:00.000001",
            "seconds timestamp: 1970-01-01 00:00:00 | null | 1970-01-02 00:00:00",
            "duration interval day to second: INTERVAL '0 00:00:01.5' DAY TO SECOND | null"
                + " | INTERVAL '0 00:00:00' DAY TO SECOND",
            "list array<array<bigint>>: [[1, null], null, []] | null | [[2]]",
            "pair array<float>: [1.0, 2.0] | null | [3.0, 4.0]",
            "struct struct<a:tinyint,b:string>: {1, null} | null | {2, x}",
            "map map<string,tinyint>: {a -> 1, b -> null} | null | {c -> 3}",
            "nothing void: null | null | null");
  }

  @ParameterizedTest
  @ValueSource(strings = {"tensors.arrow", "tensors-zstd.arrows"})
  void tensorsOfEveryLayoutKeepTheirValues(String name) {
    String[] texts =
        Stream.of("bits", "brain", "turned", "own", "nested[size(nested) - 1]")
            .map("concat_ws(' ', %1$s.dtype, string(%1$s.shape), hex(%1$s.data))"::formatted)
            .toArray(String[]::new);
    assertThat(read(name).selectExpr(texts).collectAsList())
        .map(row -> row.mkString("|"))
        .containsExactly(
            "bool [3] 010001|bfloat16 [] 803F|int16 [3, 2] 000003000100040002000500"
                + "|uint8 [3] 010203|int32 [2] 0200000003000000",
            "||||",
            "bool [3] 000101|bfloat16 [] 00C0|int16 [1, 2] 07000800"
                + "|float64 [] 0000000000000440|int32 [2] 0400000005000000");
  }

  @Test
  void dictionariesGrowAndAreReplacedInEverySplit() {
    spark.conf().set("spark.sql.files.maxPartitionBytes", 300);
    assertThat(read("dictionaries.arrows").collectAsList())
        .map(row -> row.getString(0))
        .containsExactly("a", "a", "b", "a", "e", "c");
  }

  @Test
  void filesOfDifferentShapesMakeOneColumn() {
    spark.conf().set("spark.sql.files.maxPartitionBytes", 8000);
    Dataset<Row> rows =
        spark.read().format("tensor").load(path("counted.arrow"), path("counted-lz4.arrow"));
    assertThat(rows.count()).isEqualTo(400);
    assertThat(
            rows.selectExpr("fixed.shape[0] AS width", "tensor_item(tensor_sum(varied)) AS total")
                .groupBy("width")
                .sum("total")
                .collectAsList())
        .map(row -> tuple(row.getInt(0), (long) row.getDouble(1)))
        .containsExactlyInAnyOrder(tuple(16, variedTotal()), tuple(1000, variedTotal()));
  }

  private static long variedTotal() {
    return LongStream.range(0, 200).map(id -> id * (id % 7)).sum();
  }

  @Test
  void columnsAreMatchedByName() {
    Dataset<Row> rows =
        spark
            .read()
            .format("tensor")
            .schema("absent struct<a: int>, ID bigint")
            .load(path("time.arrow"));
    assertThat(rows.head().mkString("|")).isEqualTo("null|7");
  }

  @Test
  void aChangedTypeIsAnErrorEvenWhenDamageIsIgnored() {
    Dataset<Row> rows =
        spark
            .read()
            .format("tensor")
            .option("ignoreCorruptFiles", true)
            .schema("id string")
            .load(path("time.arrow"));
    assertThat(Failures.messageOf(rows::collect))
        .contains("time.arrow: column 'id' is bigint in this file, but string in the schema");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "null-element.arrow | column 't': a tensor cannot hold a NULL element",
        "wrong-shape.arrow | column 't': shape [9] has 9 elements, but the row holds 1"
      })
  void whatCannotBeReadIsNamed(String name, String cause) {
    assertThat(Failures.messageOf(() -> read(name).collect())).contains(name + ": " + cause);
  }

  private Dataset<Row> read(String name) {
    return spark.read().format("tensor").load(path(name));
  }

  private static String path(String name) {
    return Tables.resource("arrow/" + name);
  }
}
