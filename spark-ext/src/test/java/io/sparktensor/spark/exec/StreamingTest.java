package io.sparktensor.spark.exec;

import static io.sparktensor.spark.testing.BothWays.expand;
import static io.sparktensor.spark.testing.Queries.rows;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.window;
import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.spark.testing.BothWays;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import org.apache.spark.api.java.function.VoidFunction2;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.DataStreamWriter;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each stream is restarted from its checkpoint, with the rule on and off by turns. */
class StreamingTest {
  private final BothWays both = BothWays.start();
  @TempDir Path folder;

  /** Adds a file of these ids, each at that many seconds, and runs the stream until it is read. */
  private void feed(
      SparkSession spark, String ids, Function<Dataset<Row>, DataStreamWriter<Row>> stream)
      throws Exception {
    spark.conf().set("spark.sql.shuffle.partitions", 1);
    Dataset<Row> rows =
        spark.sql("SELECT *, timestamp_seconds(id) AS time FROM vectors WHERE id IN (" + ids + ")");
    rows.write().format("tensor").mode("append").save(folder + "/in");
    DataStreamWriter<Row> writer =
        stream
            .apply(spark.readStream().format("tensor").schema(rows.schema()).load(folder + "/in"))
            .option("checkpointLocation", folder + "/checkpoint")
            .trigger(Trigger.AvailableNow());
    BothWays.watching(spark.equals(both.lifting()), () -> writer.start().awaitTermination(120_000));
  }

  @Test
  void statesOutliveRestarts() throws Exception {
    List<String> seen = new CopyOnWriteArrayList<>();
    VoidFunction2<Dataset<Row>, Long> collect =
        (batch, id) ->
            seen.addAll(
                rows(
                    batch.selectExpr(
                        id + "", expand("$sum(a)"), "b.shape[0]", "tensor_item(c, 'float')")));
    Function<Dataset<Row>, DataStreamWriter<Row>> totals =
        stream ->
            stream
                .groupBy(expr(expand("$sum % 2")))
                .agg(
                    expr("tensor_sum_agg(tensor_add(t, t)) AS a"),
                    expr("tensor_stack_agg(t, id) AS b"),
                    expr("tensor_cov_agg(array(id), 0) AS c"))
                .writeStream()
                .outputMode("update")
                .foreachBatch(collect);
    feed(both.lifting(), "0, 1, 2", totals);
    feed(both.plain(), "3, 4", totals);
    feed(both.lifting(), "5, 7", totals);
    assertThat(seen)
        .containsExactlyInAnyOrder(
            "0 16 2 1.0", "0 8 1 0.0", "1 30 3 2.6666667", "1 20 2 1.0", "2 56 4 5.0");
  }

  @Test
  void aWatermarkDropsLateRowsAndClosesWindowsIntoOurFiles() throws Exception {
    Function<Dataset<Row>, DataStreamWriter<Row>> windows =
        stream ->
            stream
                .withWatermark("time", "1 second")
                .withColumn("t", expr("tensor_flip(t)"))
                .groupBy(window(col("time"), "4 seconds"))
                .agg(expr("tensor_mul(tensor_sum_agg(t), 10) AS t"))
                .selectExpr("unix_seconds(window.start) AS start", "t")
                .writeStream()
                .format("tensor")
                .option("path", folder + "/out");
    feed(both.plain(), "1, 2, 5", windows);
    feed(both.lifting(), "3, 6, 9", windows); // 3 is late, and 9 leaves its window open
    Dataset<Row> written = both.lifting().read().format("tensor").load(folder + "/out");
    assertThat(rows(written.selectExpr("start", "tensor_to_array(t, 'int')")))
        .containsExactlyInAnyOrder("0 (40, 20, 30)", "4 (40, 20, 110)");
  }
}
