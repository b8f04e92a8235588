package io.sparktensor.examples;

import static io.sparktensor.spark.TensorFunctions.tensor_add;
import static io.sparktensor.spark.TensorFunctions.tensor_item;
import static io.sparktensor.spark.TensorFunctions.tensor_mean;
import static io.sparktensor.spark.TensorFunctions.tensor_normalize;
import static io.sparktensor.spark.TensorFunctions.tensor_pad;
import static io.sparktensor.spark.TensorFunctions.tensor_random_crop;
import static io.sparktensor.spark.TensorFunctions.tensor_random_flip;
import static io.sparktensor.spark.TensorFunctions.tensor_std;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.concat_ws;
import static org.apache.spark.sql.functions.slice;
import static org.apache.spark.sql.functions.substring_index;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.Tensors;
import java.io.IOException;
import java.io.PrintStream;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;

/**
 * Augments images for training and writes them to Parquet: {@code Augment [INPUT [OUTPUT]]}.
 *
 * <p>INPUT is a {@code .npy} or {@code .npz} of HW or HWC images, by default the handwritten
 * digits. OUTPUT must be a new or empty folder; only the default one is replaced.
 */
public final class Augment {
  private static final int[][] PADDING = {{2, 2}, {2, 2}};

  /** Keeps an image of one colour, whose deviation is zero, from becoming NaN. */
  private static final double EPSILON = 1e-7;

  private Augment() {}

  /** Mirrors a border onto each image, crops it to its size again, flips it and normalises it. */
  static Dataset<Row> augment(Dataset<Row> images) {
    Column image = col("tensor");
    // The index starts again in each file. Without its folder, a file may move and keep its draws.
    Column key = concat_ws(":", substring_index(col("path"), "/", -1), col("name"), col("index"));
    Column mean = tensor_mean(image);
    Column std = tensor_std(image);
    Column padded = tensor_pad(image, PADDING, "reflect");
    Column cropped = tensor_random_crop(padded, slice(col("tensor.shape"), 1, 2), key);
    Column flipped = tensor_random_flip(cropped, 1, 0.5, key);
    return images.select(
        col("path"),
        col("name"),
        col("index"),
        tensor_item(mean).as("mean"),
        tensor_item(std).as("std"),
        tensor_normalize(flipped, mean, tensor_add(std, EPSILON)).as("image"));
  }

  static void run(SparkSession spark, String input, String output, SaveMode mode, PrintStream out) {
    Tensors.install(spark);
    LabelledImages source = LabelledImages.read(spark, input);
    out.println("Device: " + Tensors.device(spark));

    long start = System.nanoTime();
    source.addLabels(augment(source.images())).write().mode(mode).parquet(output);
    double seconds = (System.nanoTime() - start) / 1e9;

    out.printf(
        Locale.ROOT,
        "Wrote %d images %s labels to %s%n%.0f rows a second (%.1f s, compiling included)%n",
        source.count(),
        source.hasLabels() ? "with" : "without",
        output,
        source.count() / seconds,
        seconds);
  }

  /** Takes an empty folder, as {@code mktemp -d} makes, but leaves anything else alone. */
  static SaveMode modeFor(SparkSession spark, String output) throws IOException {
    Path path = new Path(output);
    FileSystem files = path.getFileSystem(spark.sparkContext().hadoopConfiguration());
    if (!files.exists(path)) {
      return SaveMode.ErrorIfExists;
    }
    if (files.listStatus(path).length > 0) {
      throw new IllegalArgumentException(
          output + " already exists; remove it or name another OUTPUT");
    }
    return SaveMode.Append;
  }

  public static void main(String[] arguments) throws Exception {
    if (arguments.length > 2 || (arguments.length > 0 && arguments[0].startsWith("-"))) {
      System.err.println("usage: augment [INPUT [OUTPUT]]");
      System.exit(2);
    }
    String examples = System.getProperty("examples.folder", "examples");
    String input = arguments.length > 0 ? arguments[0] : examples + "/data/digits.npz";
    String output = arguments.length > 1 ? arguments[1] : examples + "/target/augmented";
    SparkConf settings = new SparkConf().setIfMissing("spark.master", "local[*]");
    try (SparkSession spark =
        SparkSession.builder().config(settings).appName("augment").getOrCreate()) {
      SaveMode mode = arguments.length > 1 ? modeFor(spark, output) : SaveMode.Overwrite;
      run(spark, input, output, mode, System.out);
    } catch (Exception e) {
      System.err.println("augment: " + usersMistake(e).orElseThrow(() -> e).getMessage());
      System.exit(1);
    }
  }

  /** The cause that a user can act on without a stack trace, if there is one. */
  static Optional<Throwable> usersMistake(Throwable failure) {
    if (failure instanceof IllegalArgumentException || failure instanceof AnalysisException) {
      return Optional.of(failure);
    }
    return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
        .filter(TensorException.class::isInstance)
        .findFirst();
  }
}
