package io.sparktensor.spark.rule;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.Elements;
import io.sparktensor.spark.row.TensorSchema;
import io.sparktensor.spark.testing.BothWays;
import io.sparktensor.spark.testing.Queries;
import io.sparktensor.spark.testing.TestSpark;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tensors sort and compare by their values. */
class OrderingTest {
  /** By their bytes, the norms would sort as 2.0, 10.0, 0.5. */
  private static final String NORMS =
      "SELECT id, tensor_l2_norm(tensor(x, 'float32')) AS t FROM %s AS v(id, x)";

  private static final String VALUES = "VALUES (1, 2.0), (2, 0.5), (3, -10.0), (4, NULL)";

  /** Local data is evaluated by the optimiser, and an RDD by operators. */
  private static List<SparkSession> sessions;

  @BeforeAll
  static void start() {
    SparkSession local = TestSpark.on("jvm");
    local.sql(NORMS.formatted(VALUES)).createOrReplaceTempView("norms");
    SparkSession operators = TestSpark.on("jvm");
    Dataset<Row> values = operators.sql("SELECT * FROM " + VALUES);
    operators.createDataFrame(values.javaRDD(), values.schema()).createOrReplaceTempView("stored");
    operators.sql(NORMS.formatted("stored")).createOrReplaceTempView("norms");
    sessions = List.of(local, operators);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          SELECT id FROM norms ORDER BY t                                                       | 4; 2; 1; 3
          SELECT id FROM norms ORDER BY t DESC LIMIT 2                                          | 3; 1
          SELECT id FROM norms ORDER BY tensor_neg(t) NULLS LAST                                | 3; 1; 2; 4
          SELECT id FROM norms ORDER BY struct(1, array(t))                                     | 4; 2; 1; 3
          SELECT id FROM (SELECT /*+ REPARTITION_BY_RANGE(4, t) */ * FROM norms)                | 4; 2; 1; 3
          SELECT $(max(t)), $(min(t)), max_by(id, t), min_by(id, t), max(struct(t, id)).id FROM norms | 10.0 0.5 3 2 3
          SELECT $(max(t) FILTER (WHERE id < 3)), $(min(DISTINCT t)) FROM norms GROUP BY id > 0 HAVING max(t) > min(t) | 2.0 0.5
          SELECT $(greatest(t, tensor(1.0))), $(least(t, tensor(1.0), NULL)) FROM norms ORDER BY id | 2.0 1.0; 1.0 0.5; 10.0 1.0; 1.0 1.0
          SELECT t < tensor(2), t <= tensor(2), t > tensor(2), t >= tensor(2), t = tensor(2) FROM norms WHERE id = 1 | false true false true false
          SELECT id FROM norms WHERE t BETWEEN tensor(0.25) AND tensor(3) ORDER BY id           | 1; 2
          SELECT id FROM norms WHERE t > (SELECT min(t) FROM norms) ORDER BY id                 | 1; 3
          SELECT a.id, count(*) FROM norms a JOIN norms b ON a.t > b.t GROUP BY 1 ORDER BY 1    | 1 1; 3 2
          SELECT rank() OVER w, $(max(t) OVER w), count(t) OVER w FROM norms WINDOW w AS (ORDER BY t) ORDER BY id | 3 2.0 2; 2 0.5 1; 4 10.0 3; 1 null 0
          SELECT id FROM (SELECT id, dense_rank() OVER (ORDER BY t DESC) AS r FROM norms) WHERE r = 1 | 3
          SELECT rank() OVER (ORDER BY x) FROM VALUES (tensor(1)), (tensor(1.0)), (tensor(2)) AS v(x) | 1; 1; 3
          SELECT $(array_max(a)), $(array_min(a)), transform(sort_array(a, false), x -> $(x)), transform(array_sort(a), x -> $(x)) FROM (SELECT concat(collect_list(t), array(NULL)) AS a FROM norms) | 10.0 0.5 (10.0, 2.0, 0.5, null) (0.5, 2.0, 10.0, null)
          SELECT $(mode(t, true)), $(mode() WITHIN GROUP (ORDER BY t DESC)) FROM norms          | 0.5 10.0
          SELECT DISTINCT $(mode(t, true) OVER ()) FROM norms                                   | 0.5
          SELECT sort_array(collect_list(struct(t, id))).id FROM norms                          | (4, 2, 1, 3)
          SELECT tensor_to_array(tensor_stack_agg(tensor(id), t), 'int') FROM norms             | (2, 1, 3)
          SELECT tensor(0.5) < tensor(2.0), tensor(array(1, 2)) < tensor(array(1, 2, -1))       | true true
          SELECT count(DISTINCT x) FROM VALUES (tensor(1)), (tensor(1.0)), (tensor(array(1))), (tensor(1)) AS v(x) | 3
          """)
  void everyWayToOrderGoesByValue(String query, String rows) {
    for (SparkSession spark : sessions) {
      assertThat(Queries.rows(spark.sql(BothWays.expand(query, "$", "tensor_item(%s)"))))
          .containsExactly(rows.split("; "));
    }
  }

  /** NaN is null here, and sorts last. The infinities are just past every finite number. */
  private static BigDecimal exact(DType dtype, long bits) {
    if (!dtype.isFloat()) {
      return new BigDecimal(
          dtype == DType.UINT64 ? Long.toUnsignedString(bits) : Long.toString(bits));
    }
    double value = Elements.toDouble(dtype, bits);
    if (Double.isInfinite(value)) {
      return BigDecimal.TEN.pow(400).multiply(new BigDecimal(Math.signum(value)));
    }
    return Double.isNaN(value) ? null : new BigDecimal(value);
  }

  @Test
  void randomTensorsOfAllDtypesRankAsTheirExactValues() {
    Random random = new Random(19);
    long[] integers = {0, 1, 2, -1, 255, 1L << 53, (1L << 53) + 1, Long.MAX_VALUE, Long.MIN_VALUE};
    double[] reals = {
      0,
      -0.0,
      1,
      -1,
      0.5,
      255,
      0x1p53,
      0x1p63,
      -0x1p63,
      0x1p64,
      Double.MIN_VALUE,
      -Double.MIN_VALUE,
      Double.MAX_VALUE,
      1 / 0.0,
      -1 / 0.0,
      Double.NaN
    };
    List<Row> rows = new ArrayList<>();
    List<BigDecimal[]> values = new ArrayList<>();
    for (int id = 0; id < 2000; id++) {
      DType dtype = List.of(DType.values()).get(random.nextInt(DType.values().length));
      BigDecimal[] elements = new BigDecimal[random.nextInt(4)];
      ByteBuffer data = ByteBuffer.allocate(32).order(ByteOrder.LITTLE_ENDIAN);
      for (int i = 0; i < elements.length; i++) {
        long common =
            dtype.isFloat()
                ? Elements.floatBits(dtype, reals[random.nextInt(reals.length)])
                : integers[random.nextInt(integers.length)];
        long bits = random.nextInt(3) == 0 ? random.nextLong() : common;
        data.putLong(i * dtype.bytes(), dtype == DType.BOOL ? bits & 1 : bits);
        elements[i] = exact(dtype, Elements.bits(dtype, data, i));
      }
      byte[] bytes = Arrays.copyOf(data.array(), elements.length * dtype.bytes());
      rows.add(
          RowFactory.create(
              id, RowFactory.create(dtype.toString(), new int[] {elements.length}, bytes)));
      values.add(elements);
    }
    Comparator<BigDecimal> nanLast = Comparator.nullsLast(Comparator.naturalOrder());
    List<Long> expected =
        values.stream()
            .map(
                own ->
                    1
                        + values.stream()
                            .filter(other -> Arrays.compare(other, own, nanLast) < 0)
                            .count())
            .toList();

    List<Long> ranks =
        sessions
            .get(1)
            .createDataFrame(rows, new StructType().add("id", "int").add("t", TensorSchema.TYPE))
            .selectExpr("id", "bigint(rank() OVER (ORDER BY t)) AS rank")
            .orderBy("id")
            .select("rank")
            .as(Encoders.LONG())
            .collectAsList();

    assertThat(ranks).isEqualTo(expected);
  }

  @Test
  void aFaultyTensorIsNotSortedInSilence() {
    String faulty = "named_struct('dtype', 'int16', 'shape', array(2), 'data', binary(string(id)))";

    assertThatThrownBy(
            () -> sessions.get(1).sql("SELECT max(%s) FROM range(3)".formatted(faulty)).collect())
        .hasMessageContaining("comparing tensors: ");
  }
}
