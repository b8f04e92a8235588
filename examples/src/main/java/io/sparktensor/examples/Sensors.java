package io.sparktensor.examples;

import static io.sparktensor.spark.TensorFunctions.named;
import static io.sparktensor.spark.TensorFunctions.tensor;
import static io.sparktensor.spark.TensorFunctions.tensor_mean_agg;
import static io.sparktensor.spark.TensorFunctions.tensor_quantile;
import static io.sparktensor.spark.TensorFunctions.tensor_stack_agg;
import static io.sparktensor.spark.TensorFunctions.tensor_std_agg;
import static io.sparktensor.spark.TensorFunctions.tensor_tiles;
import static io.sparktensor.spark.TensorFunctions.tensor_to_string;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.inline;

import java.io.IOException;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * Summarises a grid of sensors over time: {@code Sensors [ROWS [FOLDER]]}. A row is one reading of
 * the whole grid, with NaN where a sensor gave nothing.
 */
public final class Sensors {
  private static final int[] TILE = {32, 32};

  /** Temperatures on a 72 x 100 grid. A tenth are missing, and one sensor never works. */
  private static final String GRID =
      """
      transform(sequence(0, 71), y -> transform(sequence(0, 99), x -> float(
        IF(rand(1) < 0.1 OR (y = 3 AND x = 5), double('NaN'), 280 + y / 4 + sin(id / 4) * x / 20 + randn(100))
      ))) AS grid""";

  private Sensors() {}

  /** A median needs all of a cell's readings at once. Tiles spread that over the cluster. */
  static Dataset<Row> summarize(Dataset<Row> readings) {
    Column tile = col("tile");
    Object skipGaps = named("skip_nan", true);
    return readings
        .select(col("time"), inline(tensor_tiles(tensor(col("grid")), TILE)))
        .groupBy("origin")
        .agg(
            tensor_mean_agg(tile, skipGaps).as("mean"),
            tensor_std_agg(tile, skipGaps).as("deviation"),
            tensor_quantile(tensor_stack_agg(tile, col("time")), 0.5, 0, skipGaps).as("median"));
  }

  static void run(MadeUpJob job) {
    Dataset<Row> readings =
        job.save("readings", job.ids(job.rows()).selectExpr("id AS time", GRID));
    job.save("results", summarize(readings))
        .select(col("origin"), tensor_to_string(col("median")).as("median"))
        .show(3, 100);
  }

  public static void main(String[] arguments) throws IOException {
    MadeUpJob.run("sensors", arguments, 100, Sensors::run);
  }
}
