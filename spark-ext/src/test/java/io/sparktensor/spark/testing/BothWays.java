package io.sparktensor.spark.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.spark.rule.TensorRule;
import io.sparktensor.spark.shim.Scala;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Two sessions with the views of {@link Queries#session}: one has the planner rule, and in the
 * other every call runs row by row where it was written.
 */
public record BothWays(SparkSession lifting, SparkSession plain) {
  public static BothWays start() {
    BothWays both = new BothWays(Queries.session(), Queries.session());
    both.plain.conf().set("spark.sql.optimizer.excludedRules", new TensorRule().ruleName());
    return both;
  }

  /** Writes {@code vectors} as Parquet in a folder for each label, and as Arrow. */
  public static void store(Path folder) {
    Dataset<Row> vectors = Queries.session().table("vectors");
    vectors.write().partitionBy("label").parquet(folder.resolve("stored").toString());
    vectors.write().format("tensor").save(folder.resolve("arrows").toString());
  }

  /** Also has the views {@code stored} and {@code arrows} of what {@link #store} wrote. */
  public static BothWays start(Path folder) {
    BothWays both = start();
    both.each(
        spark -> {
          spark.read().parquet(folder + "/stored").createOrReplaceTempView("stored");
          spark.read().format("tensor").load(folder + "/arrows").createOrReplaceTempView("arrows");
        });
    return both;
  }

  public void each(Consumer<SparkSession> action) {
    action.accept(lifting);
    action.accept(plain);
  }

  public void set(String key, String value) {
    each(spark -> spark.conf().set(key, value));
  }

  /** Writes out {@code $sum(x)}, the INT sum of a tensor. {@code $sum} alone is that of t. */
  public static String expand(String template) {
    String calls = template.replaceAll("\\$sum(?!\\()", "\\$sum(t)");
    return expand(calls, "$sum", "tensor_item(tensor_sum(%s), 'int')");
  }

  /** Replaces each call of {@code name} by {@code format} of its argument. */
  public static String expand(String template, String name, String format) {
    StringBuilder sql = new StringBuilder(template);
    for (int start = sql.indexOf(name); start >= 0; start = sql.indexOf(name)) {
      int opening = start + name.length();
      int end = opening + 1;
      for (int open = 1; open > 0; end++) {
        open += sql.charAt(end) == '(' ? 1 : sql.charAt(end) == ')' ? -1 : 0;
      }
      sql.replace(start, end, format.formatted(sql.substring(opening + 1, end - 1)));
    }
    return sql.toString();
  }

  /**
   * Asserts that a query gives these rows both ways, in any order and with commas between them.
   * Returns the query that had the rule.
   */
  public Dataset<Row> assertGives(String template, String rows) throws Exception {
    Dataset<Row> lifted = lifting.sql(expand(template));
    Dataset<Row> unlifted = plain.sql(expand(template));
    assertThat(lifted.schema()).isEqualTo(unlifted.schema());
    assertThat(watching(true, () -> Queries.rows(lifted)))
        .containsExactlyInAnyOrder(rows.split(", "));
    assertThat(watching(false, () -> Queries.rows(unlifted)))
        .containsExactlyInAnyOrder(rows.split(", "));
    return lifted;
  }

  /**
   * Asserts whether an operator of ours runs a batch during an action. The tasks tell, since those
   * of a subquery, a cache or a stream belong to plans of their own.
   */
  public static <T> T watching(boolean runsBatches, Callable<T> action) throws Exception {
    AtomicBoolean ran = new AtomicBoolean();
    SparkListener listener =
        new SparkListener() {
          @Override
          public void onTaskEnd(SparkListenerTaskEnd task) {
            if (Scala.list(task.taskInfo().accumulables()).stream()
                .anyMatch(metric -> metric.name().contains("batches on the JVM"))) {
              ran.set(true);
            }
          }
        };
    SparkContext context = TestSpark.session().sparkContext();
    context.listenerBus().waitUntilEmpty();
    context.addSparkListener(listener);
    try {
      T result = action.call();
      context.listenerBus().waitUntilEmpty();
      assertThat(ran.get()).as("an operator ran a batch").isEqualTo(runsBatches);
      return result;
    } finally {
      context.removeSparkListener(listener);
    }
  }
}
