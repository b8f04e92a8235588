package io.sparktensor.examples;

import static io.sparktensor.spark.TensorFunctions.tensor_reshape;
import static io.sparktensor.spark.TensorFunctions.tensor_resize;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.substring_index;

import io.sparktensor.spark.NearestFilter;
import io.sparktensor.spark.Tensors;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Locale;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;

/**
 * Finds pictures that are copies of each other, though resized or compressed again: {@code Dedup
 * [INPUT]}. INPUT is a folder of pictures. By default some are made up, with copies of a few.
 */
public final class Dedup {
  private static final int THUMBNAIL_SIDE = 32;
  private static final int MOST_COPIES = 5;

  /** Copies differ by at most about four levels in each number of their thumbnails. */
  private static final double MOST_DISTANCE = 4 * Math.sqrt(3 * THUMBNAIL_SIDE * THUMBNAIL_SIDE);

  private static final int SHOWN_ROWS = 20;

  private Dedup() {}

  /** Gives each pair once. A model's embeddings, in place of thumbnails, would also match crops. */
  static Dataset<Row> pairs(Dataset<Row> pictures) {
    Column thumbnail = tensor_resize(col("tensor"), new int[] {THUMBNAIL_SIDE, THUMBNAIL_SIDE});
    Dataset<Row> vectors =
        pictures
            .select(col("path"), tensor_reshape(thumbnail, new int[] {-1}).as("vector"))
            .cache();
    NearestFilter copies = NearestFilter.NONE.differOn("path").threshold(MOST_DISTANCE);
    return Tensors.nearest(vectors, vectors, "vector", "vector", MOST_COPIES, "l2", copies)
        .selectExpr(
            "least(query.path, match.path) AS one",
            "greatest(query.path, match.path) AS other",
            "score")
        .distinct();
  }

  private static Dataset<Row> read(SparkSession spark, String folder) {
    return spark.read().format("tensor").option("recursiveFileLookup", true).load(folder);
  }

  /** The first two pictures of each label get a smaller and coarser copy. */
  private static String makeUp(SparkSession spark, Path folder) throws IOException {
    read(spark, Pictures.write(folder.resolve("originals")).toString())
        .where("name IN ('0.jpg', '1.jpg')")
        .select(tensor_resize(col("tensor"), 180))
        .write()
        .format("tensor")
        .option("format", "jpeg")
        .option("quality", 50)
        .mode(SaveMode.Overwrite)
        .save(folder.resolve("copies").toString());
    return folder.toString();
  }

  public static void main(String[] arguments) throws Exception {
    if (arguments.length > 1 || (arguments.length > 0 && arguments[0].startsWith("-"))) {
      System.err.println("usage: dedup [INPUT]");
      System.exit(2);
    }
    Path examples = Path.of(System.getProperty("examples.folder", "examples"));
    SparkConf settings = new SparkConf().setIfMissing("spark.master", "local[*]");
    try (SparkSession spark =
        SparkSession.builder().config(settings).appName("dedup").getOrCreate()) {
      Tensors.install(spark);
      System.out.println("Device: " + Tensors.device(spark));
      String input =
          arguments.length > 0 ? arguments[0] : makeUp(spark, examples.resolve("target/dedup"));
      Dataset<Row> pairs = pairs(read(spark, input)).cache();
      for (Row pair :
          pairs
              .orderBy(col("score"))
              .select(
                  col("score"),
                  substring_index(col("one"), "/", -2),
                  substring_index(col("other"), "/", -2))
              .takeAsList(SHOWN_ROWS)) {
        System.out.printf(
            Locale.ROOT, "%5.1f  %s  %s%n", pair.getDouble(0), pair.get(1), pair.get(2));
      }
      System.out.println(pairs.count() + " pairs of pictures are near-duplicates");
    } catch (Exception e) {
      System.err.println("dedup: " + Augment.usersMistake(e).orElseThrow(() -> e).getMessage());
      System.exit(1);
    }
  }
}
