package io.sparktensor.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.testing.TestSpark;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.apache.commons.lang3.SerializationUtils;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.types.StructType;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

class TensorTest {
  @Test
  void factoriesStoreLittleEndianElements() {
    assertThat(Tensor.of(new boolean[] {true, false})).isEqualTo(vector(DType.BOOL, "0100"));
    assertThat(Tensor.of(new short[] {-2})).isEqualTo(vector(DType.INT16, "feff"));
    assertThat(Tensor.of(new int[] {258})).isEqualTo(vector(DType.INT32, "02010000"));
    assertThat(Tensor.of(new long[] {1})).isEqualTo(vector(DType.INT64, "0100000000000000"));
    assertThat(Tensor.of(new float[] {1})).isEqualTo(vector(DType.FLOAT32, "0000803f"));
    assertThat(Tensor.of(new double[] {1})).isEqualTo(vector(DType.FLOAT64, "000000000000f03f"));
  }

  @Test
  void readersConvertEveryKindOfElement() {
    assertThat(vector(DType.UINT8, "ff00").toInts()).containsExactly(255, 0);
    assertThat(vector(DType.BOOL, "0200").toLongs()).containsExactly(1, 0);
    assertThat(vector(DType.UINT32, "ffffffff").toLongs()).containsExactly(4294967295L);
    assertThat(vector(DType.FLOAT16, "003e").toFloats()).containsExactly(1.5f);
    assertThat(vector(DType.BFLOAT16, "c03f").toDoubles()).containsExactly(1.5);
    assertThat(vector(DType.UINT64, "ffffffffffffffff").toFloats()).containsExactly(0x1p64f);
    assertThat(Tensor.of(new float[] {-0f, Float.NaN}).toBooleans()).containsExactly(false, true);
    assertThat(Tensor.of(new long[] {(1L << 60) + (1L << 36) + 1}).toFloats())
        .containsExactly(0x1.000002p60f);
  }

  @Test
  void refusesWhatWouldLoseOrInventAValue() {
    assertRefused(() -> vector(DType.UINT32, "ffffffff").toInts(), "4294967295");
    assertRefused(() -> vector(DType.UINT64, "ffffffffffffffff").toLongs(), "18446744073709551615");
    assertRefused(() -> Tensor.of(new float[] {1}).toLongs(), "does not hold integers");
    assertRefused(() -> Tensor.of(new int[6]).reshape(4, 2), "8 elements");
    assertRefused(() -> Tensor.fromBytes(new byte[3], DType.INT16, new int[] {2}), "has 3");
    assertRefused(() -> Tensor.fromRow(null), "NULL");
    assertRefused(() -> Tensor.fromRow(RowFactory.create("a", 1L)), "not [a,1]");
    assertRefused(() -> Tensor.fromRow(RowFactory.create("int8", null, new byte[1])), "shape");
  }

  @Test
  void isAnImmutableValue() {
    byte[] bytes = {1, 2};
    Tensor tensor = Tensor.fromBytes(bytes, DType.UINT8, new int[] {2, 1});
    bytes[0] = 9;
    tensor.toBytes()[0] = 9;
    tensor.toRow().<byte[]>getAs("data")[0] = 9;
    tensor.shape()[0] = 9;

    assertThat(tensor).hasToString("uint8[2, 1] [[1], [2]]");
    assertThat(SerializationUtils.roundtrip(tensor)).isEqualTo(tensor).hasSameHashCodeAs(tensor);
    assertThat(Tensor.fromRow(tensor.toRow())).isEqualTo(tensor);
    assertThat(tensor).isNotEqualTo(tensor.reshape(1, 2));
    assertThat(Tensor.of(new int[] {5}).reshape().shape()).isEmpty();
  }

  @Test
  void passesThroughAUsersFunction() {
    SparkSession spark = TestSpark.on("jvm");
    UDF1<Row, Row> sorted =
        row -> {
          Tensor tensor = Tensor.fromRow(row);
          float[] values = tensor.toFloats();
          Arrays.sort(values);
          return Tensor.of(values).reshape(tensor.shape()).toRow();
        };
    spark.udf().register("sorted", sorted, Tensor.DATA_TYPE);
    Row input = RowFactory.create(Tensor.of(new int[] {3, 1, 2, 0}).reshape(2, 2).toRow());
    StructType schema = new StructType().add("t", Tensor.DATA_TYPE);

    Row output = spark.createDataFrame(List.of(input), schema).selectExpr("sorted(t)").first();

    assertThat(Tensor.fromRow(output.getStruct(0)))
        .isEqualTo(Tensor.of(new float[] {0, 1, 2, 3}).reshape(2, 2));
  }

  private static Tensor vector(DType dtype, String hex) {
    byte[] bytes = HexFormat.of().parseHex(hex);
    return Tensor.fromBytes(bytes, dtype, new int[] {bytes.length / dtype.bytes()});
  }

  private static void assertRefused(ThrowingCallable use, String cause) {
    assertThatThrownBy(use).isInstanceOf(TensorException.class).hasMessageContaining(cause);
  }
}
