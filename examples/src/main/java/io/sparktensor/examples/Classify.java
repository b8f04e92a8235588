package io.sparktensor.examples;

import static io.sparktensor.spark.TensorFunctions.tensor_argmax;
import static io.sparktensor.spark.TensorFunctions.tensor_cast;
import static io.sparktensor.spark.TensorFunctions.tensor_item;
import static io.sparktensor.spark.TensorFunctions.tensor_max;
import static io.sparktensor.spark.TensorFunctions.tensor_mul;
import static io.sparktensor.spark.TensorFunctions.tensor_normalize;
import static io.sparktensor.spark.TensorFunctions.tensor_predict;
import static io.sparktensor.spark.TensorFunctions.tensor_reshape;
import static io.sparktensor.spark.TensorFunctions.tensor_resize;
import static io.sparktensor.spark.TensorFunctions.tensor_softmax;
import static io.sparktensor.spark.TensorFunctions.tensor_sub;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.regexp_extract;
import static org.apache.spark.sql.functions.substring_index;

import io.sparktensor.spark.Tensors;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.Locale;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;

/**
 * Labels pictures of handwritten digits with a model: {@code Classify [INPUT [OUTPUT]]}.
 *
 * <p>INPUT is a folder of pictures, each of one dark digit that fills a light ground. By default,
 * the digits that the model has not seen are first written as JPEGs. OUTPUT gets Parquet files, and
 * must be a new or empty folder; only the default one is replaced.
 */
public final class Classify {
  private static final int TRAINING_ROWS = 1500;
  private static final int SHOWN_ROWS = 5;

  private Classify() {}

  /** Gives each picture's path, the model's digit, and the probability that the model gives it. */
  static Dataset<Row> labels(Dataset<Row> pictures, String model) {
    Column ink = tensor_normalize(tensor_resize(col("tensor"), new int[] {8, 8}), 255, -255);
    Column logits = tensor_predict(model, tensor_reshape(ink, new int[] {1, 8, 8}));
    return pictures.select(
        col("path"),
        tensor_item(tensor_argmax(logits), "int").as("digit"),
        tensor_item(tensor_max(tensor_softmax(logits)), "float").as("probability"));
  }

  /** Writes a folder for each true digit, named as in {@code label=7}. */
  static void writePictures(SparkSession spark, String digits, String folder) {
    Dataset<Row> arrays =
        spark.read().format("tensor").load(digits).where(col("index").geq(TRAINING_ROWS));
    Column grey = tensor_sub(255, tensor_mul(tensor_cast(col("tensor"), "float32"), 255 / 16.0));
    arrays
        .where("name = 'images'")
        .select(col("index"), tensor_cast(tensor_resize(grey, 64, "bicubic"), "uint8").as("image"))
        .join(
            arrays
                .where("name = 'labels'")
                .select(col("index"), tensor_item(col("tensor"), "int").as("label")),
            "index")
        .drop("index")
        .write()
        .format("tensor")
        .option("format", "jpeg")
        .partitionBy("label")
        .mode(SaveMode.Overwrite)
        .save(folder);
  }

  static void run(
      SparkSession spark,
      String model,
      String input,
      String output,
      SaveMode mode,
      PrintStream out) {
    out.println("Device: " + Tensors.device(spark));
    Dataset<Row> pictures =
        spark
            .read()
            .format("tensor")
            .option("mode", "L")
            .option("recursiveFileLookup", true)
            .load(input);
    labels(pictures, model).write().mode(mode).parquet(output);

    Dataset<Row> labelled = spark.read().parquet(output);
    for (Row row :
        labelled
            .select(substring_index(col("path"), "/", -2), col("digit"), col("probability"))
            .takeAsList(SHOWN_ROWS)) {
      out.printf(Locale.ROOT, "%s: %d (%.2f)%n", row.get(0), row.getInt(1), row.getFloat(2));
    }
    out.printf(
        Locale.ROOT, "Wrote the model's labels for %d pictures to %s%n", labelled.count(), output);
    Column truth = regexp_extract(col("path"), "/label=([0-9])/", 1);
    long known = labelled.where(truth.notEqual("")).count();
    if (known > 0) {
      out.printf(
          Locale.ROOT,
          "%d of %d match their folder's label%n",
          labelled.where(truth.equalTo(col("digit").cast("string"))).count(),
          known);
    }
  }

  public static void main(String[] arguments) throws Exception {
    if (arguments.length > 2 || (arguments.length > 0 && arguments[0].startsWith("-"))) {
      System.err.println("usage: classify [INPUT [OUTPUT]]");
      System.exit(2);
    }
    Path examples = Path.of(System.getProperty("examples.folder", "examples"));
    String input =
        arguments.length > 0 ? arguments[0] : examples.resolve("target/digits").toString();
    String output =
        arguments.length > 1 ? arguments[1] : examples.resolve("target/classify").toString();
    SparkConf settings = new SparkConf().setIfMissing("spark.master", "local[*]");
    try (SparkSession spark =
        SparkSession.builder().config(settings).appName("classify").getOrCreate()) {
      Tensors.install(spark);
      SaveMode mode = arguments.length > 1 ? Augment.modeFor(spark, output) : SaveMode.Overwrite;
      if (arguments.length == 0) {
        writePictures(spark, examples.resolve("data/digits.npz").toString(), input);
      }
      run(spark, examples.resolve("data/digits.onnx").toString(), input, output, mode, System.out);
    } catch (Exception e) {
      System.err.println("classify: " + Augment.usersMistake(e).orElseThrow(() -> e).getMessage());
      System.exit(1);
    }
  }
}
