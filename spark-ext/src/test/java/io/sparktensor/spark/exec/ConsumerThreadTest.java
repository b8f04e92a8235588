package io.sparktensor.spark.exec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparktensor.spark.testing.Plans;
import io.sparktensor.spark.testing.Queries;
import io.sparktensor.spark.testing.TestSpark;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.spark.TaskContext;
import org.apache.spark.TaskContext$;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A consumer that reads from a thread of its own, and goes on after its task has ended. */
class ConsumerThreadTest {
  private static final String ROWS =
      "SELECT tensor_flip(tensor(array_repeat(%d + id - id, 5000))) AS t FROM range(0, 50, 1, 1)";

  /** What the consumer's thread holds when the task ends. */
  private static Iterator<?> iterator;

  private static Object held;

  private final SparkSession spark = TestSpark.on("jvm");

  @TempDir Path folder;

  private static <T> void readInOwnThread(RDD<T> values, int count) {
    values
        .toJavaRDD()
        .foreachPartition(
            partition -> {
              TaskContext task = TaskContext.get();
              Thread consumer =
                  new Thread(
                      () -> {
                        TaskContext$.MODULE$.setTaskContext(task);
                        for (int read = 0; read < count && partition.hasNext(); read++) {
                          held = partition.next();
                        }
                      });
              iterator = partition;
              consumer.start();
              consumer.join();
            });
  }

  private void runAnotherQuery() {
    spark.sql(ROWS.formatted(-1)).collect();
  }

  @Test
  void aRowKeepsItsValuesAndNoMoreFollow() {
    readInOwnThread(spark.sql(ROWS.formatted(0)).queryExecution().toRdd(), 3);
    runAnotherQuery();

    assertThat(((InternalRow) held).getStruct(0, 3).getBinary(2)).hasSize(40_000).containsOnly(0);
    assertThat(iterator.hasNext()).isFalse();
  }

  @Test
  void aBatchRefusesToBeReadAndNoMoreFollow() {
    spark.conf().set("spark.tensor.batchBytes", 100_000);
    spark.sql(ROWS.formatted(0)).write().format("tensor").save(folder + "/rows");
    Dataset<Row> stored = spark.read().format("tensor").load(folder + "/rows");

    for (SparkPlan operator :
        List.of(
            Plans.tensorExecs(spark.sql(ROWS.formatted(0))).get(0),
            Plans.nodes(stored, "FileSourceScanExec").get(0))) {
      readInOwnThread(operator.executeColumnar(), 1);
      runAnotherQuery();

      assertThatThrownBy(() -> ((ColumnarBatch) held).column(0).getChild(2).getBinary(0))
          .hasMessageContaining("closed");
      assertThat(iterator.hasNext()).isFalse();
    }
  }

  @Test
  void aScriptUnderALimitGetsItsOwnRows() {
    String script =
        "SELECT TRANSFORM(md5(t.data)) USING 'cat' AS (digest) FROM (%s) LIMIT 1"
            .formatted(ROWS.replace("50, 1, 1", "2000, 1, 1"));
    for (int value : new int[] {0, -1, 0, -1}) {
      byte[] expected = new byte[40_000];
      Arrays.fill(expected, (byte) value);

      assertThat(Queries.rows(spark.sql(script.replace("%d", String.valueOf(value)))))
          .containsExactly(DigestUtils.md5Hex(expected));
    }
  }
}
