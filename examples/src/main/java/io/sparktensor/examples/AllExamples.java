package io.sparktensor.examples;

import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;

/** Runs the examples in one application, so that a cluster starts its executors only once. */
public final class AllExamples {
  private static final int QUERIES = 200;
  private static final int READINGS = 50;

  private AllExamples() {}

  /** Each example writes a new folder of its own name in {@code output}. */
  public static void run(SparkSession spark, String digits, String photos, String output) {
    SaveMode mode = SaveMode.ErrorIfExists;
    Augment.run(spark, digits, output + "/augment", mode, System.out);
    Imagenet.run(spark, photos, output + "/imagenet", mode, System.out);
    Search.run(new MadeUpJob(spark, QUERIES, output + "/search", mode));
    Sensors.run(new MadeUpJob(spark, READINGS, output + "/sensors", mode));
  }
}
