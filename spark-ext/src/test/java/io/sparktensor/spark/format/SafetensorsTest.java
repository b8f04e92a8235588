package io.sparktensor.spark.format;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparktensor.kernels.TensorException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SafetensorsTest {
  /**
   * Returns a file whose data is the bytes 1, 2, 3 and so on. Single quotes stand for double ones.
   */
  static byte[] file(String header, int dataBytes) {
    byte[] text = header.replace('\'', '"').getBytes(StandardCharsets.UTF_8);
    ByteBuffer file =
        ByteBuffer.allocate(8 + text.length + dataBytes).order(ByteOrder.LITTLE_ENDIAN);
    file.putLong(text.length).put(text);
    IntStream.rangeClosed(1, dataBytes).forEach(value -> file.put((byte) value));
    return file.array();
  }

  static String array(String name, String dtype, String shape, String offsets) {
    return "'%s': {'dtype': '%s', 'shape': [%s], 'data_offsets': [%s]}"
        .formatted(name, dtype, shape, offsets);
  }

  @Test
  void readsArraysInTheOrderOfTheirData() throws IOException {
    String header =
        "{%s, '__metadata__': {'a': 'b'}, %s, %s}   "
            .formatted(
                array("größe", "I16", "", "2, 4"),
                array("none", "F32", "0, 3", "4, 4"),
                array("a", "U8", "2", "0, 2"));
    assertThat(MemorySource.readAll(file(header, 4)))
        .containsExactly("a uint8[2] [1, 2]", "größe int16[] 1027", "none float32[0, 3] []");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "F32 | 1000, 1000 | 0, 4 | 'w' is float32 [1000, 1000], which takes 4000000 bytes, but its data_offsets [0, 4] give 4",
        "F32 | 4611686018427387905 | 0, 4 | takes 18446744073709551620 bytes",
        "U8 | 8 | 0, 8 | is the file cut short?",
        "U8 | 2 | 2, 4 | starts at byte 2 of the data, but what precedes it ends at 0",
        "U8 | 2 | 0, 2 | the arrays take 2 bytes, but 4 follow",
        "U8 | -4 | 0, 4 | has '-4' in its shape",
        "U8 | 4.5 | 0, 4 | has '4.5' in its shape",
        "U8 | 4 | 4, 0 | not a start and an end",
        "F8_E4M3 | 4 | 0, 4 | dtype 'F8_E4M3' is not supported"
      })
  void refusesWhatCannotBeTrue(String dtype, String shape, String offsets, String cause) {
    assertThatThrownBy(
            () -> MemorySource.readAll(file("{" + array("w", dtype, shape, offsets) + "}", 4)))
        .isInstanceOf(TensorException.class)
        .hasMessageContaining(cause);
  }

  @Test
  void refusesARepeatedNameAndEndlessNesting() {
    String repeated =
        "{" + array("w", "U8", "2", "0, 2") + ", " + array("w", "U8", "2", "2, 4") + "}";
    for (String header : List.of(repeated, "{'w': " + "[".repeat(100_000))) {
      assertThatThrownBy(() -> MemorySource.readAll(file(header, 4)))
          .isInstanceOf(TensorException.class)
          .hasMessageContaining("not valid JSON");
    }
  }
}
