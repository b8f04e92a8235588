package io.sparktensor.examples;

import static io.sparktensor.spark.TensorFunctions.tensor;
import static io.sparktensor.spark.TensorFunctions.tensor_cast;
import static io.sparktensor.spark.TensorFunctions.tensor_div;
import static io.sparktensor.spark.TensorFunctions.tensor_maximum;
import static io.sparktensor.spark.TensorFunctions.tensor_mul;
import static io.sparktensor.spark.TensorFunctions.tensor_normalize;
import static io.sparktensor.spark.TensorFunctions.tensor_random_flip;
import static io.sparktensor.spark.TensorFunctions.tensor_random_resized_crop;
import static io.sparktensor.spark.TensorFunctions.tensor_sqrt;
import static io.sparktensor.spark.TensorFunctions.tensor_stack_agg;
import static io.sparktensor.spark.TensorFunctions.tensor_sub;
import static io.sparktensor.spark.TensorFunctions.tensor_sum;
import static io.sparktensor.spark.TensorFunctions.tensor_sum_agg;
import static io.sparktensor.spark.TensorFunctions.tensor_transpose;
import static org.apache.spark.sql.functions.array_sort;
import static org.apache.spark.sql.functions.broadcast;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.collect_list;
import static org.apache.spark.sql.functions.count;
import static org.apache.spark.sql.functions.dense_rank;
import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.row_number;
import static org.apache.spark.sql.functions.struct;
import static org.apache.spark.sql.functions.substring_index;
import static org.apache.spark.sql.functions.sum;
import static org.apache.spark.sql.functions.xxhash64;

import io.sparktensor.spark.Tensor;
import io.sparktensor.spark.Tensors;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.expressions.Window;

/**
 * Prepares photos as for training on ImageNet: {@code Imagenet [INPUT [OUTPUT]]}.
 *
 * <p>INPUT holds a folder for each class, named as in {@code label=cat}; by default, pictures are
 * made up. OUTPUT must be a new or empty folder; only the default one is replaced. It gets Arrow
 * files in two folders: {@code statistics}, the channels' mean and deviation over all pixels, and
 * {@code batches}, a row of images, labels and file names for each batch.
 */
public final class Imagenet {
  private static final int SIDE = 224;
  private static final int BATCH_SIZE = 32;
  private static final int[] PIXEL_AXES = {0, 1};

  /** Keeps a channel of one value, whose deviation is zero, from becoming NaN. */
  private static final double LEAST_DEVIATION = 1e-3;

  private Imagenet() {}

  /** Sums exactly, in integers, so that each pixel counts once whatever its photo's size. */
  static Dataset<Row> statistics(Dataset<Row> photos) {
    Column image = tensor_cast(col("tensor"), "int32");
    Column mean = tensor_div(col("total"), col("pixels"));
    Column variance = tensor_sub(tensor_div(col("squares"), col("pixels")), tensor_mul(mean, mean));
    return photos
        .agg(
            count("*").as("photos"),
            sum(expr("bigint(tensor.shape[0]) * tensor.shape[1]")).as("pixels"),
            tensor_sum_agg(tensor_sum(image, PIXEL_AXES)).as("total"),
            tensor_sum_agg(tensor_sum(tensor_mul(image, image), PIXEL_AXES)).as("squares"))
        .select(col("photos"), mean.as("mean"), tensor_sqrt(tensor_maximum(variance, 0)).as("std"));
  }

  /** Gives each path its class's number and a shuffled position. No photo is decoded for this. */
  private static Dataset<Row> index(Dataset<Row> photos) {
    // The key leaves out where the data set lies, so moving it changes no draw.
    Column key = substring_index(col("path"), "/", -2);
    return photos.select(
        col("path"),
        key.as("key"),
        dense_rank().over(Window.orderBy("label")).minus(1).cast("bigint").as("class"),
        row_number().over(Window.orderBy(xxhash64(key), col("path"))).minus(1).as("position"));
  }

  /** Stacks the crops while they are bytes, so the shuffle moves a quarter as much. */
  static Dataset<Row> batches(Dataset<Row> photos, double[] mean, double[] std) {
    Column key = col("key");
    Column position = col("position");
    Column crop = tensor_random_resized_crop(col("tensor"), SIDE, key);
    Column normalized = tensor_normalize(col("images"), mean, std);
    return photos
        .join(broadcast(index(photos)), "path")
        .groupBy(position.divide(BATCH_SIZE).cast("int").as("batch"))
        .agg(
            tensor_stack_agg(tensor_random_flip(crop, 1, 0.5, key), position).as("images"),
            tensor_stack_agg(tensor(col("class")), position).as("labels"),
            array_sort(collect_list(struct(position, key))).getField("key").as("files"))
        .withColumn("images", tensor_transpose(normalized, new int[] {0, 3, 1, 2}));
  }

  static void run(SparkSession spark, String input, String output, SaveMode mode, PrintStream out) {
    Tensors.install(spark);
    Dataset<Row> photos = spark.read().format("tensor").load(input);
    if (!List.of(photos.columns()).contains("label")) {
      throw new IllegalArgumentException(
          input + " has no labels; put each class's photos in a folder named as in label=cat");
    }
    out.println("Device: " + Tensors.device(spark));

    long start = System.nanoTime();
    Dataset<Row> statistics = statistics(photos);
    Row all = statistics.first();
    double[] mean = Tensor.fromRow(all.getAs("mean")).toDoubles();
    double[] std = Tensor.fromRow(all.getAs("std")).toDoubles();
    out.printf("Mean: %s%nDeviation: %s%n", Arrays.toString(mean), Arrays.toString(std));
    spark
        .createDataFrame(List.of(all), statistics.schema())
        .write()
        .format("tensor")
        .mode(mode)
        .save(output + "/statistics");

    double[] divisor = Arrays.stream(std).map(each -> Math.max(each, LEAST_DEVIATION)).toArray();
    batches(photos, mean, divisor).write().format("tensor").mode(mode).save(output + "/batches");
    out.printf(
        Locale.ROOT,
        "Wrote %d images in batches of %d to %s (%.1f s, compiling included)%n",
        all.<Long>getAs("photos"),
        BATCH_SIZE,
        output,
        (System.nanoTime() - start) / 1e9);
  }

  public static void main(String[] arguments) throws Exception {
    if (arguments.length > 2 || (arguments.length > 0 && arguments[0].startsWith("-"))) {
      System.err.println("usage: imagenet [INPUT [OUTPUT]]");
      System.exit(2);
    }
    Path target = Path.of(System.getProperty("examples.folder", "examples"), "target");
    String input =
        arguments.length > 0 ? arguments[0] : Pictures.write(target.resolve("pictures")).toString();
    String output = arguments.length > 1 ? arguments[1] : target.resolve("imagenet").toString();
    SparkConf settings = new SparkConf().setIfMissing("spark.master", "local[*]");
    try (SparkSession spark =
        SparkSession.builder().config(settings).appName("imagenet").getOrCreate()) {
      SaveMode mode = arguments.length > 1 ? Augment.modeFor(spark, output) : SaveMode.Overwrite;
      run(spark, input, output, mode, System.out);
    } catch (Exception e) {
      System.err.println("imagenet: " + Augment.usersMistake(e).orElseThrow(() -> e).getMessage());
      System.exit(1);
    }
  }
}
