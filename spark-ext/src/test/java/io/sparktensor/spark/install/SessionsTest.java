package io.sparktensor.spark.install;

import static io.sparktensor.spark.TensorFunctions.tensor_add;
import static io.sparktensor.spark.TensorFunctions.tensor_item;
import static io.sparktensor.spark.TensorFunctions.tensor_sum;
import static io.sparktensor.spark.testing.BothWays.expand;
import static io.sparktensor.spark.testing.Queries.rows;
import static org.apache.spark.sql.functions.col;
import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.spark.Tensor;
import io.sparktensor.spark.TensorExtensions;
import io.sparktensor.spark.Tensors;
import io.sparktensor.spark.rule.TensorRule;
import io.sparktensor.spark.shim.Scala;
import io.sparktensor.spark.testing.BothWays;
import io.sparktensor.spark.testing.Needs;
import io.sparktensor.spark.testing.OwnJvm;
import io.sparktensor.spark.testing.Plans;
import io.sparktensor.spark.testing.Queries;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.storage.BroadcastBlockId;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Several sessions in one JVM, side by side or in one context after another. */
class SessionsTest {
  private static final String QUERY = expand("SELECT sum($sum) FROM vectors");

  private static SparkSession copy(SparkSession spark) {
    return ((org.apache.spark.sql.classic.SparkSession) spark).cloneSession();
  }

  @Test
  void sessionsThatRunAtOnceKeepTheirOwnSettings() throws Exception {
    Needs.openCl();
    BothWays both = BothWays.start();
    SparkSession small = copy(both.lifting());
    small.conf().set("spark.tensor.batchBytes", 1);
    SparkSession openCl = copy(both.lifting());
    openCl.conf().set("spark.tensor.device", "opencl");
    List<SparkSession> sessions = List.of(both.lifting(), both.plain(), small, openCl);

    List<Dataset<Row>> queries =
        IntStream.range(0, 12).mapToObj(turn -> sessions.get(turn % 4).sql(QUERY)).toList();
    ExecutorService threads = Executors.newFixedThreadPool(4);
    try {
      for (Future<List<String>> answer :
          threads.invokeAll(
              queries.stream().<Callable<List<String>>>map(query -> () -> rows(query)).toList())) {
        assertThat(answer.get()).containsExactly("75");
      }
    } finally {
      threads.shutdown();
    }
    for (int first = 0; first < queries.size(); first += 4) {
      Plans.assertRanOn(queries.get(first), "jvm");
      assertThat(Plans.metric(queries.get(first), "batches")).isOne();
      assertThat(Plans.tensorExecs(queries.get(first + 1))).isEmpty();
      assertThat(Plans.metric(queries.get(first + 2), "batches")).isEqualTo(10);
      Plans.assertRanOn(queries.get(first + 3), "opencl");
    }
  }

  @Test
  void aSecondContextWithKryoGivesWhatTheFirstGave(@TempDir Path folder) throws Exception {
    Path log = folder.resolve("log");
    Process job =
        OwnJvm.command(
                List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"),
                TwoContexts.class,
                folder.toString())
            .redirectOutput(log.toFile())
            .start();
    assertThat(job.waitFor()).as(Files.readString(log)).isZero();
  }

  /** Runs in a JVM of its own, since the tests' context never stops. */
  static final class TwoContexts {
    /** Too large for a literal, so each context must broadcast it. */
    private static final Column TOTAL =
        tensor_item(tensor_sum(tensor_add(col("t"), IntStream.range(0, 20_000).toArray())));

    private TwoContexts() {}

    public static void main(String[] arguments) throws IOException {
      String folder = arguments[0];
      try (SparkSession spark = builder(folder).getOrCreate()) {
        assertThat(spark.catalog().functionExists("tensor_sum")).isFalse();
        Tensors.install(spark);
        assertThat(spark.newSession().catalog().functionExists("tensor_sum")).isFalse();
        assertAnswers(copy(spark), folder + "/first", true);
        // Spark fills a cache in a clone of the session. By its bytes, 2.0 would come first.
        String least = "SELECT x FROM VALUES (2.0F), (0.5F) AS v(x) ORDER BY tensor(x) LIMIT 1";
        assertThat(Queries.rows(spark.sql(least).cache())).containsExactly("0.5");
        assertThat(Queries.rows(copy(spark).sql(least + " OFFSET 1"))).containsExactly("2.0");
      }
      SparkSession.Builder withKryo =
          builder(folder)
              .config("spark.sql.extensions", TensorExtensions.class.getName())
              .config("spark.serializer", "org.apache.spark.serializer.KryoSerializer")
              .config("spark.kryo.registrationRequired", true)
              .config("spark.kryo.classesToRegister", Tensor.class.getName());
      try (SparkSession spark = withKryo.getOrCreate()) {
        assertAnswers(spark.newSession(), folder + "/second", true);
        assertThat(Tensors.device(spark)).startsWith("JVM");
        spark.conf().set("spark.sql.optimizer.excludedRules", new TensorRule().ruleName());
        assertAnswers(spark, folder + "/third", false);
      }
    }

    private static SparkSession.Builder builder(String folder) {
      return SparkSession.builder()
          .master("local[2]")
          .config("spark.driver.host", "127.0.0.1")
          .config("spark.driver.bindAddress", "127.0.0.1")
          .config("spark.ui.enabled", false)
          .config("spark.sql.shuffle.partitions", 2)
          .config("spark.sql.warehouse.dir", folder + "/warehouse")
          .config("spark.tensor.device", "jvm");
    }

    private static void assertAnswers(SparkSession spark, String folder, boolean lifted) {
      spark.range(0, 4, 1, 2).selectExpr("tensor(id) AS t").write().format("tensor").save(folder);
      Dataset<Row> stored = spark.read().format("tensor").load(folder);

      Dataset<Row> totals = stored.select(TOTAL);
      JavaRDD<Long> numbers = totals.javaRDD().map(row -> (long) row.getDouble(0));
      forgetBroadcastValues();
      assertThat(numbers.collect())
          .containsExactlyInAnyOrder(199_990_000L, 200_010_000L, 200_030_000L, 200_050_000L);
      assertThat(Plans.tensorExecs(totals)).hasSize(lifted ? 1 : 0);

      JavaRDD<Tensor> shuffled =
          stored
              .selectExpr("explode(array(tensor_sum_agg(t), tensor_stack_agg(t, t.data)))")
              .javaRDD()
              .map(row -> Tensor.fromRow(row.getStruct(0)))
              .repartition(2);
      assertThat(shuffled.collect())
          .containsExactlyInAnyOrder(
              Tensor.of(new long[] {6}).reshape(), Tensor.of(new long[] {0, 1, 2, 3}));
    }

    /** Makes the tasks read each broadcast from its bytes, as those of another process would. */
    private static void forgetBroadcastValues() {
      SparkEnv environment = SparkEnv.get();
      environment.broadcastManager().cachedValues().clear();
      Scala.list(
              environment
                  .blockManager()
                  .getMatchingBlockIds(
                      block -> block instanceof BroadcastBlockId value && value.field().isEmpty()))
          .forEach(block -> environment.blockManager().removeBlock(block, false));
    }
  }
}
