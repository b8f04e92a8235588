package io.sparktensor.smoke;

import static io.sparktensor.spark.TensorFunctions.named;
import static io.sparktensor.spark.TensorFunctions.tensor_item;
import static io.sparktensor.spark.TensorFunctions.tensor_matmul;
import static io.sparktensor.spark.TensorFunctions.tensor_sum;
import static org.apache.spark.sql.functions.col;

import io.sparktensor.spark.Tensor;
import io.sparktensor.spark.TensorExtensions;
import io.sparktensor.spark.TensorPlugin;
import io.sparktensor.spark.Tensors;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Goes once through each place where the library meets Spark. Arguments: the repository, a folder
 * to write in, and the version of Spark that this must be.
 */
public final class Smoke {
  private Smoke() {}

  public static void main(String[] arguments) throws IOException {
    // This comes first, because the extension leaves its functions to the JVM's later sessions.
    try (SparkSession plain = SparkSession.builder().getOrCreate()) {
      Expect.that(plain.version().startsWith(arguments[2]), "this is Spark " + plain.version());
      install(plain);
    }
    try (SparkSession spark =
        SparkSession.builder()
            .config("spark.plugins", TensorPlugin.class.getName())
            .config("spark.sql.extensions", TensorExtensions.class.getName())
            .getOrCreate()) {
      functions(spark);
      SmokeSearch.run(spark);
      SmokeFiles files = new SmokeFiles(spark, Path.of(arguments[0]), Path.of(arguments[1]));
      files.read();
      files.write();
      files.stores();
      System.out.println(
          "The smoke job passed on Spark "
              + spark.version()
              + ", Java "
              + Runtime.version().feature());
    }
  }

  private static void install(SparkSession plain) {
    String sql = "SELECT tensor_item(tensor_sum(tensor(array(id, 2)))) FROM range(0, 2, 1, 1)";
    Expect.failure(() -> plain.sql(sql), "UNRESOLVED_ROUTINE");
    Tensors.install(plain);
    Dataset<Row> query = plain.sql(sql);
    Expect.rows(query, "2.0", "3.0");
    Expect.counted(query, "TensorExec", "jvmBatches");
  }

  private static void functions(SparkSession spark) {
    // Row i is [[i, 1, 2], [3, 4, 5]].
    Dataset<Row> rows =
        spark
            .range(0, 3, 1, 1)
            .selectExpr("id", "tensor(array(array(id, 1, 2), array(3, 4, 5)), 'float32') AS t");
    rows.createOrReplaceTempView("rows");
    sql(spark);
    java(rows);
    aggregates(spark);
    Expect.failure(
        () -> spark.sql("SELECT tensor_flip(t, axes => 2) FROM rows").collectAsList(),
        "tensor_flip: axis 2 is out of range");

    spark.conf().set("spark.tensor.device", "opencl");
    Dataset<Row> onOpenCl = spark.sql("SELECT tensor_item(tensor_sum(t)) FROM rows");
    Expect.rows(onOpenCl, "15.0", "16.0", "17.0");
    Expect.counted(onOpenCl, "TensorExec", "kernelLaunches");
    spark.conf().set("spark.tensor.device", "jvm");
    Expect.rows(
        spark.sql("SELECT executor, kind, self_check FROM tensor_devices() WHERE chosen"),
        "driver JVM passed");
  }

  private static void sql(SparkSession spark) {
    Dataset<Row> query =
        spark.sql(
            """
            SELECT id,
                   string(tensor_to_array(tensor_sum(axes => 1, t => tensor_mul(t, 2)))),
                   tensor_add(t, array(0.5, 1, 2)).dtype,
                   tensor_item(tensor_max(line)),
                   IF(id = 1, tensor_item(tensor_sum(tensor_flip(t, int(id)))), -1),
                   try_tensor(tensor_item(tensor_min(tensor_flip(t, int(id)))) + 1)
            FROM rows LATERAL VIEW explode(tensor_unstack(t)) AS line
            WHERE tensor_item(tensor_sum(t)) > 15
            """);
    // Row 2 has no axis 2, so only the guard and try_tensor keep it from failing.
    Expect.rows(
        query,
        "1 [8.0, 24.0] float32 2.0 16.0 2.0",
        "1 [8.0, 24.0] float32 5.0 16.0 2.0",
        "2 [10.0, 24.0] float32 2.0 -1.0 null",
        "2 [10.0, 24.0] float32 5.0 -1.0 null");
    Expect.counted(query, "TensorExec", "jvmBatches");
    String plan = query.queryExecution().executedPlan().toString();
    Expect.that(plan.contains("row by row: guarded by IF"), plan);
  }

  private static void java(Dataset<Row> rows) {
    // Large enough to be broadcast.
    float[][] ones = new float[3][1000];
    Arrays.stream(ones).forEach(line -> Arrays.fill(line, 1));
    Column total = tensor_item(tensor_sum(tensor_matmul(col("t"), ones)));
    Dataset<Row> query =
        rows.select(total.as("total"), tensor_sum(col("t"), named("keepdims", true)))
            .orderBy(col("total").desc())
            .limit(1);
    Row top = query.collectAsList().get(0);
    Tensor sum = Tensor.fromRow(top.getStruct(1));
    Expect.that(
        top.getDouble(0) == 17_000 && sum.equals(Tensor.of(new float[] {17}).reshape(1, 1)),
        top.toString());
    Expect.that(Tensor.fromRow(sum.toRow()).equals(sum), sum.toRow().toString());
    Expect.counted(query, "TensorExec", "jvmBatches");
  }

  private static void aggregates(SparkSession spark) {
    Dataset<Row> query =
        spark.sql(
            """
            SELECT id % 2, string(tensor_to_array(tensor_mean_agg(tensor_sum(t, 0))))
            FROM rows GROUP BY id % 2
            """);
    Expect.rows(query, "0 [4.0, 5.0, 7.0]", "1 [4.0, 5.0, 7.0]");
    Expect.counted(query, "TensorPartialsExec", "jvmBatches");
  }
}
