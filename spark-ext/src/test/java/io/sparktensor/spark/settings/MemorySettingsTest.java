package io.sparktensor.spark.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparktensor.gpu.runtime.Devices;
import io.sparktensor.spark.testing.Plans;
import io.sparktensor.spark.testing.TestSpark;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MemorySettingsTest {
  private static String padded(String length, String from) {
    return "SELECT tensor_pad_to(tensor(array(id)), array(%s), 1) AS t FROM %s"
        .formatted(length, from);
  }

  @Test
  void theApplicationsLimitsBoundItsOperatorsAndRefuseALargerRow() {
    SparkSession spark = TestSpark.on(Devices.OPENCL_AS_GPU);
    SparkConf application = SparkEnv.get().conf();
    application.set("spark.tensor.deviceBytes", "1m").set("spark.tensor.pinnedBytes", "256k");
    try {
      // Each row takes most of the device, in each of two operators.
      Dataset<Row> query =
          spark.sql(
              "SELECT tensor_item(tensor_sum(tensor_add(t, size(t.shape))), 'bigint') FROM (%s)"
                  .formatted(padded("100000", "range(0, 12, 1, 2)")));
      assertThat(query.collectAsList().stream().map(row -> row.getLong(0)))
          .containsExactlyElementsOf(
              LongStream.range(0, 12).map(id -> id + 199_999).boxed().toList());
      assertThat(Plans.tensorExecs(query)).hasSize(2);
      assertThat(Devices.select(Devices.OPENCL_AS_GPU).heldBytes())
          .isBetween(800_000L, (1024L + 256) << 10);

      assertThatThrownBy(() -> spark.sql(padded("140000", "range(1)")).collect())
          .hasMessageContaining("spark.tensor.deviceBytes: one row is too large")
          .hasMessageContaining("the limit is 1048576");
    } finally {
      application.remove("spark.tensor.deviceBytes").remove("spark.tensor.pinnedBytes");
    }
  }

  @Test
  void aSessionCannotChangeThem() {
    SparkSession spark = TestSpark.on("jvm");
    spark.conf().set("spark.tensor.pinnedBytes", "64g");
    assertThatThrownBy(() -> spark.sql(padded("2", "range(1)")).collect())
        .hasMessageContaining(
            "spark.tensor.pinnedBytes: a session cannot change it from 'auto' to '64g'");
  }

  @ParameterizedTest
  @CsvSource({
    "0, 1m, 1",
    "1, 1048577, 4099",
    "1793m, 2147483649, 1g",
    "9223372036854775807, 9223372036854775807, 1073741823"
  })
  void extremeAndOddSizesChangeNoResult(
      String pinned, String device, String batch, @TempDir Path folder) {
    SparkSession spark = TestSpark.on(Devices.OPENCL_AS_GPU);
    spark.conf().set("spark.tensor.batchBytes", batch);
    SparkConf application = SparkEnv.get().conf();
    application.set("spark.tensor.pinnedBytes", pinned).set("spark.tensor.deviceBytes", device);
    try {
      Dataset<Row> rows = spark.sql(padded("300", "range(0, 9, 1, 1)")).toDF("tensor");
      rows.write().parquet(folder + "/parquet");
      for (String format : List.of("arrow", "npy")) {
        rows.write().format("tensor").option("format", format).save(folder + "/" + format);
      }
      for (String format : List.of("parquet", "arrow", "npy")) {
        Dataset<Row> total =
            spark
                .read()
                .format("tensor")
                .load(folder + "/" + format)
                .selectExpr("tensor_item(tensor_sum_agg(tensor_sum(tensor)), 'bigint')");
        assertThat(total.first().getLong(0)).as(format).isEqualTo(36 + 9 * 299);
      }
    } finally {
      application.remove("spark.tensor.deviceBytes").remove("spark.tensor.pinnedBytes");
    }
  }
}
