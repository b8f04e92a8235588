package io.sparktensor.spark.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparktensor.gpu.runtime.Options;
import io.sparktensor.kernels.TensorException;
import org.apache.spark.sql.internal.SQLConf;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TaskSettingsTest {
  private final SQLConf conf = new SQLConf();

  @Test
  void defaultsAreTheCores() {
    assertThat(TaskSettings.of(conf).device()).isEqualTo("auto");
    conf.setConfString("spark.tensor.device", "jvm");
    assertThat(TaskSettings.of(conf).options()).isEqualTo(Options.DEFAULT);
  }

  @Test
  void readsSizesAsSparkWritesThem() {
    conf.setConfString("spark.tensor.device", " jvm ");
    conf.setConfString("spark.tensor.batchBytes", "2KB");
    conf.setConfString("spark.tensor.internal.specializeAfterBytes", "0");

    assertThat(TaskSettings.of(conf)).isEqualTo(new TaskSettings("jvm", 2048, 0, 0, -1, -1));
  }

  @ParameterizedTest
  @CsvSource({
    "device, ''",
    "batchBytes, 0",
    "batchBytes, -1",
    "batchBytes, 2g",
    "batchBytes, 1.5m",
    "batchBytes, lots",
    "pinnedBytes, -1",
    "pinnedBytes, 9223372036854775808",
    "deviceBytes, 0",
    "deviceBytes, 8192p",
    "batchBytes, 99999999999p"
  })
  void namesTheSettingAndItsBadValue(String name, String value) {
    conf.setConfString("spark.tensor." + name, value);

    assertThatThrownBy(() -> TaskSettings.of(conf))
        .isInstanceOf(TensorException.class)
        .hasMessageStartingWith("spark.tensor.%s: '%s' is not valid; use ", name, value);
  }
}
