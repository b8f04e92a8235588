package io.sparktensor.spark.row;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.batch.TensorColumnBuilder;
import io.sparktensor.gpu.runtime.Devices;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TensorColumnVectorTest {
  private static final TensorType PAIR = new TensorType(DType.UINT8, Shape.of(1, 2));

  @Test
  void showsRaggedRowsAndNullsInAnyFieldOrder() {
    StructType fields = StructType.fromDDL("data binary, shape array<int>, dtype string");
    try (TensorColumnVector vector = new TensorColumnVector(column(), fields)) {
      assertThat(vector.numNulls()).isEqualTo(1);
      assertThat(vector.getStruct(0).getBinary(0)).containsExactly(1, 2);
      assertThat(vector.getStruct(0).getArray(1).toIntArray()).containsExactly(1, 2);
      assertThat(vector.getStruct(1)).isNull();
      assertThat(vector.getChild(1).isNullAt(1)).isTrue();
      assertThat(vector.getStruct(2).getBinary(0)).containsExactly(3, 0, 0, 0);
      assertThat(vector.getStruct(2).getArray(1).toIntArray()).isEmpty();
      assertThat(vector.getStruct(2).getUTF8String(2)).hasToString("int32");
    }
  }

  @Test
  void aRetainedColumnOutlivesTheVector() {
    TensorColumnVector vector = new TensorColumnVector(column(), TensorSchema.TYPE);
    try (TensorColumn retained = vector.column().view(vector.column())) {
      vector.close();
      vector.close();

      assertThat(retained.data().refCnt()).isEqualTo(1);
      assertThat(retained.data().getByte(1)).isEqualTo((byte) 2);
      assertThatThrownBy(vector::column).isInstanceOf(IllegalStateException.class);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      value = {
        "dtype string, shape array<int>, data binary; true",
        "dtype string not null, shape array<int> not null, data binary not null; true",
        "dtype string, shape array<bigint>, data binary; false",
        "data binary, dtype string, shape array<int>; true",
        "dtype string, shape array<int>; false",
        "dtype string, shape array<int>, data binary, more int; false"
      })
  void knowsATensorByItsFields(String fields, boolean isTensor) {
    assertThat(TensorSchema.isTensor(StructType.fromDDL(fields))).isEqualTo(isTensor);
  }

  private static TensorColumn column() {
    try (TensorColumnBuilder builder = new TensorColumnBuilder(Devices.select("jvm").memory(), 8)) {
      builder.appendMany(PAIR, 1).put(new byte[] {1, 2});
      builder.appendNull();
      builder.appendMany(new TensorType(DType.INT32, Shape.SCALAR), 1).putInt(3);
      return builder.build();
    }
  }
}
