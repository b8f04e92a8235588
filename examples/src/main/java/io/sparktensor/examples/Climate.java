package io.sparktensor.examples;

import static io.sparktensor.spark.TensorFunctions.named;
import static io.sparktensor.spark.TensorFunctions.tensor_mean;
import static io.sparktensor.spark.TensorFunctions.tensor_quantile;
import static io.sparktensor.spark.TensorFunctions.tensor_stack;
import static io.sparktensor.spark.TensorFunctions.tensor_take;
import static org.apache.spark.sql.functions.array;
import static org.apache.spark.sql.functions.col;

import io.sparktensor.spark.Tensors;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.hadoop.fs.Path;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;

/**
 * Gives each cell of a series of grids its monthly means and its 90th percentile: {@code Climate
 * [INPUT [OUTPUT]]}. INPUT is a Zarr store or a NetCDF file. OUTPUT gets a Zarr store and a map.
 */
public final class Climate {
  /** From blue for the lowest value to red for the highest. Cells without data are black. */
  private static final String PICTURE =
      """
      SELECT tensor_encode_image(tensor_cast(tensor_mul(255, tensor_stack(array(
        share, tensor_sub(0.9, tensor_abs(tensor_sub(tensor_mul(share, 1.5), 0.75))), tensor_sub(1, share)
      ), -1)), 'uint8'))
      FROM (SELECT tensor_div(above, tensor_max(above, skip_nan => true)) AS share
            FROM (SELECT tensor_sub(tensor, tensor_min(tensor, skip_nan => true)) AS above FROM map))""";

  private Climate() {}

  /** Each row holds all the times of some cells. {@code months} has each time's month. */
  static Dataset<Row> summarize(Dataset<Row> tiles, int[] months) {
    Column tile = col("tensor");
    Object skipGaps = named("skip_nan", true);
    List<Column> means = new ArrayList<>();
    for (int month : IntStream.of(months).distinct().sorted().toArray()) {
      int[] times = IntStream.range(0, months.length).filter(i -> months[i] == month).toArray();
      means.add(tensor_mean(tensor_take(tile, times), 0, skipGaps));
    }
    return tiles.select(
        col("origin"),
        tensor_stack(array(means.toArray(Column[]::new))).as("monthly_mean"),
        tensor_quantile(tile, 0.9, 0, skipGaps).as("p90"));
  }

  static void run(SparkSession spark, String input, String output, SaveMode mode)
      throws IOException {
    System.out.println("Device: " + Tensors.device(spark));
    Grids grids = Grids.find(spark, input);
    int[] months = grids.months();
    String store = output + "/summary.zarr";
    summarize(grids.tiles(), months)
        .write()
        .format("tensor")
        .option("format", "zarr")
        .options(grids.labelsByMonth(months))
        .mode(mode)
        .save(store);

    Grids.whole(spark, store, "p90").createOrReplaceTempView("map");
    byte[] png = spark.sql(PICTURE).first().getAs(0);
    Path picture = new Path(output, "p90.png");
    try (OutputStream file =
        picture.getFileSystem(spark.sparkContext().hadoopConfiguration()).create(picture)) {
      file.write(png);
    }
    System.out.printf(
        "Summarised %s over %d times in %s%nDrew its 90th percentile in %s%n",
        grids.name(), months.length, store, picture);
  }

  public static void main(String[] arguments) throws Exception {
    if (arguments.length > 2 || (arguments.length > 0 && arguments[0].startsWith("-"))) {
      System.err.println("usage: climate [INPUT [OUTPUT]]");
      System.exit(2);
    }
    String target = System.getProperty("examples.folder", "examples") + "/target/climate";
    SparkConf settings = new SparkConf().setIfMissing("spark.master", "local[*]");
    try (SparkSession spark =
        SparkSession.builder().config(settings).appName("climate").getOrCreate()) {
      Tensors.install(spark);
      String input = arguments.length > 0 ? arguments[0] : target + "/made-up.zarr";
      if (arguments.length == 0) {
        Grids.makeUp(spark, input);
        System.out.println("No INPUT, so these temperatures are made up: " + input);
      }
      boolean named = arguments.length > 1;
      run(
          spark,
          input,
          named ? arguments[1] : target,
          named ? SaveMode.ErrorIfExists : SaveMode.Overwrite);
    } catch (Exception e) {
      System.err.println("climate: " + Augment.usersMistake(e).orElseThrow(() -> e).getMessage());
      System.exit(1);
    }
  }
}
