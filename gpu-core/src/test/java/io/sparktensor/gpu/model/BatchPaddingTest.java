package io.sparktensor.gpu.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import java.util.List;
import org.junit.jupiter.api.Test;

class BatchPaddingTest {
  private static final List<TensorType> SHORT = List.of(new TensorType(DType.FLOAT16, Shape.of(3)));
  private static final List<TensorType> LONG = List.of(new TensorType(DType.FLOAT16, Shape.of(4)));

  private final BatchPadding padding = new BatchPadding();

  @Test
  void aShortBatchKeepsTheSizeOfItsKind() {
    assertThat(padding.size(SHORT, 5, 64)).isEqualTo(8);
    assertThat(padding.size(SHORT, 64, 64)).isEqualTo(64);
    assertThat(padding.size(SHORT, 5, 64)).isEqualTo(64);
    assertThat(padding.size(LONG, 5, 64)).isEqualTo(8);
  }

  @Test
  void noBatchIsLargerThanItsQueryAllows() {
    assertThat(padding.size(SHORT, 256, 256)).isEqualTo(256);
    assertThat(padding.size(SHORT, 16, 16)).isEqualTo(16);
    assertThat(padding.size(SHORT, 70, 100)).isEqualTo(100);
  }
}
