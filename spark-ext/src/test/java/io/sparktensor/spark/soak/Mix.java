package io.sparktensor.spark.soak;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.util.Utils;

/** The soak's queries. Row {@code id} holds {@code id} in each element, so answers are sums. */
final class Mix {
  private static final int LENGTH = 512;
  private static final int STORED_ROWS = 400;

  private final SparkSession spark;
  private final Path folder;

  Mix(SparkSession spark, Path folder) {
    this.spark = spark;
    this.folder = folder;
    spark.sql(rows(STORED_ROWS)).write().format("tensor").save(folder.resolve("stored").toString());
    spark
        .read()
        .format("tensor")
        .load(folder.resolve("stored").toString())
        .createOrReplaceTempView("stored");
  }

  private static String rows(int count) {
    return "SELECT id, tensor(array_repeat(id, %s)) AS t FROM range(0, %s, 1, 2)"
        .formatted(LENGTH, count);
  }

  /** Runs one query and checks its answer. Each draws from {@code random} only. */
  void run(SplittableRandom random, String name) {
    int count = random.nextBoolean() ? 40 : 400;
    String from = " FROM (" + rows(count) + ")";
    long ids = count * (count - 1L) / 2;
    int number = random.nextInt(1, 1000);
    switch (random.nextInt(10)) {
      case 0, 1 ->
          check(
              total("tensor_pad(tensor_flip(t), %s, value => 1)".formatted(number)) + from,
              ids * LENGTH + 2L * number * count);
      case 2 -> check(total("tensor_flip(t)") + " FROM stored LIMIT 1", 0);
      case 3 -> {
        String bad = "SELECT tensor_take(t, IF(id = %s, %s, 0))".formatted(count / 2 - 1, LENGTH);
        assertThatThrownBy(() -> spark.sql(bad + from).collect())
            .hasMessageContaining("tensor_take");
      }
      case 4 -> check(total("tensor_sum_agg(t)") + from + " GROUP BY id % 3", ids * LENGTH);
      case 5 ->
          check(
              total("tensor_flip(t)") + " FROM stored",
              STORED_ROWS * (STORED_ROWS - 1L) / 2 * LENGTH);
      case 6 ->
          // A new constant each time, which the device keeps until others crowd it out.
          check(
              total("tensor_add(t, tensor(array_repeat(%sL, %s)))".formatted(number, LENGTH))
                  + from,
              (ids + (long) number * count) * LENGTH);
      case 7 ->
          check(
              total("tensor_mul(u, size(u.shape) + 1)")
                  + " FROM (SELECT tensor_flip(t) AS u"
                  + from
                  + ")",
              2 * ids * LENGTH);
      case 8 -> check("SELECT IF(id < 20, tensor_item(tensor_max(t), 'bigint'), 0)" + from, 190);
      default -> writeAndRead(from, folder.resolve(name), ids * LENGTH);
    }
  }

  private void writeAndRead(String from, Path output, long expected) {
    spark.sql("SELECT tensor_flip(t) AS t" + from).write().format("tensor").save(output.toString());
    check(total("t") + " FROM tensor.`" + output + "`", expected);
    Utils.deleteRecursively(output.toFile());
  }

  private static String total(String tensor) {
    return "SELECT tensor_item(tensor_sum(" + tensor + "), 'bigint')";
  }

  private void check(String query, long expected) {
    List<Row> rows = spark.sql(query).collectAsList();
    assertThat(rows).as(query).isNotEmpty();
    long sum = rows.stream().mapToLong(row -> row.getLong(0)).sum();
    if (query.endsWith("LIMIT 1")) {
      // It is the first row of either file.
      assertThat(sum).as(query).isIn(expected, STORED_ROWS / 2L * LENGTH);
    } else {
      assertThat(sum).as(query).isEqualTo(expected);
    }
  }
}
