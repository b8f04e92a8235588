package io.sparktensor.spark;

import static org.apache.spark.sql.functions.col;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.testing.Queries;
import io.sparktensor.spark.testing.TestSpark;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Arrays;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.commons.lang3.SerializationUtils;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.types.StructType;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.jspecify.annotations.Nullable;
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

  @Test
  void aFunctionOnTensorsServesAsAColumnAndInSql() {
    SparkSession spark = Queries.session();
    UDF1<Tensor, Tensor> distinct =
        t -> Tensor.of(Arrays.stream(t.toLongs()).distinct().sorted().toArray());
    Column own = Tensors.udf(distinct).apply(TensorFunctions.tensor_mul(col("t"), 2));
    spark.udf().register("larger", Tensors.udf((a, b) -> a.size() > b.size() ? a : null));

    assertThat(tensors(spark.table("vectors").where("id IN (2, 3)").select(own)))
        .containsExactly(Tensor.of(new long[] {2, 4}), Tensor.of(new long[] {2, 4, 6}));
    assertThat(
            tensors(
                spark.sql(
                    """
                    SELECT larger(t, tensor(sequence(0, id))) FROM vectors WHERE id IN (1, 2)""")))
        .containsExactly(vector(DType.UINT8, "010102"), null);
  }

  @Test
  void aFunctionOnTensorsTakesWhatTheBuiltInOnesDo() {
    SparkSession spark = TestSpark.on("jvm");
    spark.udf().register("flat", Tensors.udf(t -> t.reshape(t.size())));
    spark.udf().register("second", Tensors.udf((a, b) -> b.reshape(a.size())));
    String struct = "named_struct('data', %s, 'dtype', 'uint8', 'shape', array(1L, 2L))";
    String pair = struct.formatted("X'0709'");

    assertThat(tensors(spark.sql("SELECT flat(%s)".formatted(pair))))
        .containsExactly(vector(DType.UINT8, "0709"));
    for (String call :
        List.of(
            "flat(NULL)",
            "flat(%s)".formatted(struct.formatted("CAST(NULL AS BINARY)")),
            "second(NULL, %s)".formatted(pair),
            "second(%s, NULL)".formatted(pair))) {
      assertThat(tensors(spark.sql("SELECT " + call))).as(call).containsOnlyNulls();
    }
    assertThatThrownBy(() -> spark.sql("SELECT flat(array(1, 2))").first())
        .rootCause()
        .isInstanceOf(TensorException.class)
        .hasMessageContaining("takes tensors");
  }

  @Test
  void worksWithoutSpark() throws Exception {
    URL[] own =
        Stream.of(Tensor.class, DType.class, WithoutSpark.class)
            .map(type -> type.getProtectionDomain().getCodeSource().getLocation())
            .toArray(URL[]::new);
    try (URLClassLoader loader = new URLClassLoader(own, ClassLoader.getPlatformClassLoader())) {
      assertThat(loader.getResource("org/apache/spark/sql/Row.class")).isNull();
      Supplier<?> user =
          (Supplier<?>)
              loader.loadClass(WithoutSpark.class.getName()).getConstructor().newInstance();

      assertThat(user.get()).isEqualTo("true [1.0, 2.0] int32[2, 1] [[1], [2]]");
    }
  }

  public static final class WithoutSpark implements Supplier<String> {
    @Override
    public String get() {
      Tensor tensor = Tensor.of(new int[] {1, 2}).reshape(2, 1);
      Tensor copy = Tensor.fromBytes(tensor.toBytes(), tensor.dtype(), tensor.shape());
      return "%s %s %s"
          .formatted(
              new HashSet<>(List.of(tensor)).contains(copy),
              Arrays.toString(copy.toFloats()),
              copy);
    }
  }

  private static List<@Nullable Tensor> tensors(Dataset<Row> query) {
    return query.collectAsList().stream()
        .map(row -> row.isNullAt(0) ? null : Tensor.fromRow(row.getStruct(0)))
        .toList();
  }

  private static Tensor vector(DType dtype, String hex) {
    byte[] bytes = HexFormat.of().parseHex(hex);
    return Tensor.fromBytes(bytes, dtype, new int[] {bytes.length / dtype.bytes()});
  }

  private static void assertRefused(ThrowingCallable use, String cause) {
    assertThatThrownBy(use).isInstanceOf(TensorException.class).hasMessageContaining(cause);
  }
}
