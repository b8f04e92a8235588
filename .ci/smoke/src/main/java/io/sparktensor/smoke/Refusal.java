package io.sparktensor.smoke;

import io.sparktensor.spark.Tensors;
import java.io.IOException;
import java.util.Arrays;
import org.apache.spark.sql.SparkSession;

/**
 * Run with the jar of another Spark, or on a Java that cannot work. Arguments: a tensor file, a
 * folder to write in, and the parts of the message that every way in must give.
 */
public final class Refusal {
  private Refusal() {}

  public static void main(String[] arguments) throws IOException {
    String file = arguments[0];
    String[] message = Arrays.copyOfRange(arguments, 2, arguments.length);
    try (SparkSession spark = SparkSession.builder().getOrCreate()) {
      Expect.failure(() -> Tensors.install(spark), message);
      Expect.failure(() -> spark.read().format("tensor").load(file), message);
      Expect.failure(() -> spark.read().format("tensor").schema("name string").load(file), message);
      Expect.failure(() -> spark.range(1).write().format("tensor").save(arguments[1]), message);
      // Looking up any format constructs ours, which must not fail the others.
      Expect.that(spark.read().format("binaryFile").load(file).columns().length == 4, "binaryFile");
    }
    Expect.failure(
        () ->
            SparkSession.builder()
                .config("spark.sql.extensions", "io.sparktensor.spark.TensorExtensions")
                .getOrCreate(),
        message);
    System.out.println("Refused as it should be: " + String.join(" ... ", message));
  }
}
