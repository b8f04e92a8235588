package io.sparktensor.spark.install;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparktensor.spark.Tensors;
import io.sparktensor.spark.testing.TestSpark;
import java.util.List;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;

class DeviceTableTest {
  private static List<String> rows(SparkSession spark, String query) {
    return spark.sql(query).collectAsList().stream().map(row -> row.mkString("|")).toList();
  }

  @Test
  void marksAndChecksTheDeviceThatQueriesUse() {
    SparkSession spark = TestSpark.on("opencl");
    assertThat(
            rows(spark, "SELECT executor, device, self_check FROM tensor_devices() WHERE chosen"))
        .containsExactly("driver|" + Tensors.device(spark) + "|passed");
    assertThat(
            rows(
                spark,
                "SELECT device, chosen, self_check FROM tensor_devices() WHERE kind = 'JVM'"))
        .containsExactly("JVM|false|null");
  }

  @Test
  void aStoredViewFollowsTheSetting() {
    SparkSession spark = TestSpark.on("jvm");
    spark.sql("CREATE VIEW chosen_devices AS SELECT * FROM tensor_devices() WHERE chosen");
    try {
      assertThat(rows(spark, "SELECT kind, reason, self_check FROM chosen_devices"))
          .containsExactly("JVM|the setting asks for it|passed");
      assertThat(rows(TestSpark.on("opencl"), "SELECT kind = 'JVM' FROM chosen_devices"))
          .containsExactly("false");
    } finally {
      spark.sql("DROP VIEW chosen_devices");
    }
  }

  @Test
  void explainsADeviceThatIsMissingInsteadOfFailing() {
    List<Row> rows =
        TestSpark.on("voodoo").sql("SELECT chosen, reason FROM tensor_devices()").collectAsList();
    assertThat(rows)
        .isNotEmpty()
        .allSatisfy(
            row ->
                assertThat(row.mkString("|"))
                    .startsWith("false|spark.tensor.device: cannot use device 'voodoo'"));
  }

  @Test
  void takesNoArguments() {
    assertThatThrownBy(() -> TestSpark.session().sql("SELECT * FROM tensor_devices(1)"))
        .isInstanceOf(AnalysisException.class)
        .hasMessageContaining("tensor_devices: it takes no arguments, but got 1");
  }
}
