package io.sparktensor.spark.results;

import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.spark.results.reference.Element;
import io.sparktensor.spark.results.reference.NaiveTensor;
import io.sparktensor.spark.testing.TestSpark;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A centre crop starts at half the margin, rounded down, where torchvision rounds to even. */
class CenterCropTest {
  @ParameterizedTest
  @ValueSource(strings = {"opencl", "jvm"})
  void anOddMarginLeavesMoreAtTheEnd(String device) {
    List<Row> results = cropToTwo(5, 3, 9).collect(TestSpark.on(device));

    assertThat(results)
        .map(
            row ->
                NaiveTensor.ofRow(row.getStruct(0)).elements().stream().map(Element::bits).toList())
        .containsExactly(List.of(1L, 2L), List.of(0L, 1L), List.of(3L, 4L));
  }

  @ParameterizedTest
  @ValueSource(strings = {"opencl", "jvm"})
  void aShorterAxisIsAnErrorThatPointsToPadding(String device) {
    assertThat(cropToTwo(5, 3, 1).error(TestSpark.on(device)))
        .startsWith("tensor_center_crop: ")
        .contains("1", "2", "tensor_pad_to");
  }

  private static Query cropToTwo(int... lengths) {
    return new Query(
        "tensor_center_crop(t, array(2))",
        "t TENSOR",
        Arrays.stream(lengths)
            .mapToObj(length -> RowFactory.create(NaiveTensor.range(length).toRow()))
            .toArray(Row[]::new));
  }
}
