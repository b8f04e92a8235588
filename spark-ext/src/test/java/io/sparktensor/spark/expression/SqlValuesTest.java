package io.sparktensor.spark.expression;

import static io.sparktensor.spark.testing.Queries.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparktensor.spark.testing.Queries;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Integers keep their value between SQL and tensors, both as constants and as columns. */
class SqlValuesTest {
  private static SparkSession spark;

  @BeforeAll
  static void start() {
    spark = Queries.session();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          tensor_item(tensor(array(#), 'int64'), 'bigint') | 9007199254740993BD | 9007199254740993
          tensor_item(tensor(#, 'int64'), 'bigint') | -9007199254740993BD | -9007199254740993
          hex(tensor(array(#), 'uint64').data) | 9223372036854775809 | 0100000000000080
          hex(tensor(#, 'uint64').data) | 18446744073709551615 | FFFFFFFFFFFFFFFF
          hex(tensor(array(#, 300.5, -1.5), 'uint8').data) | 2.9 | 02FF00
          tensor_item(tensor(#)) | 9007199254740992BD | 9.007199254740992E15
          tensor_item(tensor(#), 'int') | -2147483648L | -2147483648
          tensor_item(tensor(#), 'int') | 4e9 | 2147483647
          tensor_item(tensor(#, 'uint8'), 'tinyint') | 127 | 127
          tensor_to_array(tensor(array(array(#, 2), array(3, 4))), 'smallint', 2) | -5L | ((-5, 2), (3, 4))
          tensor_item(tensor_sum(named_struct('data', X'0102', 'dtype', 'int8', 'shape', array(1L, #)))) | 2L | 3.0
          """)
  void keepsValues(String call, String value, String expected) {
    for (String query : queries(call, value)) {
      assertThat(rows(spark.sql(query))).as(query).containsExactly(expected);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          tensor(array(#), 'int64') | 9223372036854775808 | tensor: 9223372036854775808 is out of range for int64
          tensor(#, 'uint64') | -1BD | tensor: -1 is out of range for uint64
          tensor(array(#)) | 9007199254740993BD | cannot hold 9007199254740993 exactly; use tensor(
          tensor_add(tensor(1), #) | 9007199254740993BD | tensor_add: a decimal gives float64
          tensor_item(tensor(#), 'int') | 4000000000 | tensor_item: 4000000000 is out of range for INT
          tensor_to_array(tensor(array(1, #)), 'int') | -4000000000 | tensor_to_array: -4000000000 is out
          tensor_item(tensor(#, 'uint8'), 'tinyint') | 200 | tensor_item: 200 is out of range for TINYINT
          tensor_item(tensor(#, 'uint64'), 'bigint') | 18446744073709551615 | tensor_item: 18446744073709551615 is out
          tensor_sum(named_struct('dtype', 'int8', 'shape', array(#), 'data', X'01')) | 4294967297 | 4294967297
          """)
  void refusesToChangeValues(String call, String value, String message) {
    for (String query : queries(call, value)) {
      assertThatThrownBy(() -> rows(spark.sql(query)), "%s", query).hasMessageContaining(message);
    }
  }

  private static List<String> queries(String call, String value) {
    return List.of(
        "SELECT " + call.replace("#", value),
        "SELECT "
            + call.replace("#", "IF(id = 0, " + value + ", NULL)")
            + " FROM range(0, 1, 1, 1)");
  }
}
