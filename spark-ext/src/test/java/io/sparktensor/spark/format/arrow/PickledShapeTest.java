package io.sparktensor.spark.format.arrow;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparktensor.kernels.TensorException;
import java.util.Arrays;
import java.util.HexFormat;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The bytes are those of Python's {@code pickle.dumps}. */
class PickledShapeTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "8005292e | []",
        "80059505000000000000004bc885942e | [200]",
        "80049508000000000000004d409c4b0386942e | [40000, 3]",
        "8005950c000000000000004a701101004b014b0287942e | [70000, 1, 2]",
        "8002284b014b024b034b047471002e | [1, 2, 3, 4]"
      })
  void aTupleOfIntegersIsReadAndEachPartOfItRefused(String hex, String shape) {
    byte[] pickle = HexFormat.of().parseHex(hex);
    assertThat(PickledShape.parse(pickle)).hasToString(shape);
    for (int length = 0; length < pickle.length; length++) {
      byte[] part = Arrays.copyOf(pickle, length);
      assertThatThrownBy(() -> PickledShape.parse(part)).isInstanceOf(TensorException.class);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "8002635f5f6275696c74696e5f5f0a7072696e740a71002e", // print
        "80024b0158010000006171008671012e", // (1, 'a')
        "80024affffffff8571002e", // (-1,)
        "80028a060000000000018571002e", // (1 << 40,)
        "80024b032e", // 3
      })
  void anythingElseIsRefused(String hex) {
    assertThatThrownBy(() -> PickledShape.parse(HexFormat.of().parseHex(hex)))
        .isInstanceOf(TensorException.class);
  }
}
