package io.sparktensor.examples;

import io.sparktensor.spark.Tensors;
import java.io.IOException;
import java.util.Locale;
import java.util.function.Consumer;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;

/**
 * Runs an example that makes up its own input: {@code NAME [ROWS [FOLDER]]}. Input and results go
 * to FOLDER as Parquet. Only the default folder's contents are replaced.
 */
record MadeUpJob(SparkSession spark, long rows, String folder, SaveMode mode) {
  /** Fixed, because Spark's seeded random numbers depend on the partition. */
  private static final int PARTITIONS = 4;

  static void run(String name, String[] arguments, long defaultRows, Consumer<MadeUpJob> body)
      throws IOException {
    if (arguments.length > 2 || (arguments.length > 0 && !arguments[0].matches("[1-9]\\d{0,11}"))) {
      System.err.println("usage: " + name + " [ROWS [FOLDER]]");
      System.exit(2);
    }
    long rows = arguments.length > 0 ? Long.parseLong(arguments[0]) : defaultRows;
    boolean named = arguments.length > 1;
    String folder =
        named
            ? arguments[1]
            : System.getProperty("examples.folder", "examples") + "/target/" + name;
    SparkConf settings = new SparkConf().setIfMissing("spark.master", "local[*]");
    try (SparkSession spark = SparkSession.builder().config(settings).appName(name).getOrCreate()) {
      Tensors.install(spark);
      System.out.println("Device: " + Tensors.device(spark));
      body.accept(
          new MadeUpJob(spark, rows, folder, named ? SaveMode.ErrorIfExists : SaveMode.Overwrite));
    }
  }

  /** Returns the column {@code id}, from 0 up. */
  Dataset<Long> ids(long count) {
    return spark.range(0, count, 1, PARTITIONS);
  }

  /** Writes a table, and returns it as read from its files. */
  Dataset<Row> save(String name, Dataset<Row> table) {
    String path = folder + "/" + name;
    long start = System.nanoTime();
    table.write().mode(mode).parquet(path);
    System.out.printf(Locale.ROOT, "Wrote %s in %.1f s%n", path, (System.nanoTime() - start) / 1e9);
    return spark.read().schema(table.schema()).parquet(path);
  }
}
