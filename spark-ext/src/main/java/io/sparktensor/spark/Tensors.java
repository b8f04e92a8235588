package io.sparktensor.spark;

import io.sparktensor.gpu.model.Model;
import io.sparktensor.spark.format.HadoopModel;
import io.sparktensor.spark.install.Installation;
import io.sparktensor.spark.row.TaskError;
import io.sparktensor.spark.rule.NearestQuery;
import io.sparktensor.spark.settings.TaskSettings;
import io.sparktensor.spark.shim.SparkVersion;
import java.util.Collections;
import java.util.List;
import java.util.TreeSet;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.api.java.UDF2;
import org.apache.spark.sql.expressions.UserDefinedFunction;
import org.apache.spark.sql.functions;
import org.jspecify.annotations.Nullable;

/** Sets up and inspects a running session, searches tables, and wraps your own functions. */
public final class Tensors {
  private Tensors() {}

  /**
   * Adds the tensor functions to a session that was started without {@link TensorExtensions}. They
   * then run just as they do with it. Calling this again changes nothing. As with other temporary
   * functions, a {@code newSession()} needs a call of its own.
   */
  public static void install(SparkSession spark) {
    SparkVersion.check();
    Installation.into(spark);
  }

  /**
   * Returns the name of the device that the executors choose under the session's {@code
   * spark.tensor.device}, or several names with commas between if they differ. Runs a tiny job,
   * which fails if an executor has no such device.
   */
  public static String device(SparkSession spark) {
    SparkVersion.check();
    TaskSettings settings = Installation.settings(spark);
    JavaSparkContext context = JavaSparkContext.fromSparkContext(spark.sparkContext());
    int tasks = context.defaultParallelism();
    List<String> names =
        context
            .parallelize(Collections.nCopies(tasks, 0), tasks)
            .map(task -> TaskError.around(settings::context).device().name())
            .collect();
    return String.join(", ", new TreeSet<>(names));
  }

  /**
   * Returns the inputs and outputs of the ONNX model at a path, a line for each. The driver reads
   * the file, and needs no ONNX Runtime for that.
   */
  public static String describeModel(SparkSession spark, String path) {
    return Model.of(new HadoopModel(path, spark.sessionState().newHadoopConf()).localIfPossible())
        .signature()
        .describe();
  }

  /**
   * Makes a Spark UDF of a function on tensors. A NULL argument gives NULL without a call, and so
   * does a result of null.
   *
   * <pre>{@code
   * UserDefinedFunction flat = Tensors.udf(t -> t.reshape(t.size()));
   * images.select(flat.apply(col("image")));
   * spark.udf().register("flat", flat);
   * }</pre>
   */
  public static UserDefinedFunction udf(UDF1<Tensor, @Nullable Tensor> function) {
    return functions.udf(TensorRows.onRows(function), Tensor.DATA_TYPE);
  }

  /** As {@link #udf(UDF1)}, for a function of two tensors. */
  public static UserDefinedFunction udf(UDF2<Tensor, Tensor, @Nullable Tensor> function) {
    return functions.udf(TensorRows.onRows(function), Tensor.DATA_TYPE);
  }

  /**
   * Returns the exact {@code k} nearest stored rows of each query row, as the columns {@code query}
   * and {@code match} (each side's whole row), {@code score} and {@code rank} (from 1). Rows whose
   * vector is NULL are left out. It also does what {@link #install} does.
   *
   * @param queryColumn holds vectors, as tensors or as arrays; so does {@code storedColumn}
   * @param metric {@code cosine}, {@code dot}, {@code l2} or {@code hamming}
   */
  public static Dataset<Row> nearest(
      Dataset<?> queries,
      Dataset<?> stored,
      String queryColumn,
      String storedColumn,
      int k,
      String metric) {
    return nearest(queries, stored, queryColumn, storedColumn, k, metric, NearestFilter.NONE);
  }

  /** As the shorter form, among the stored rows that pass a filter. */
  public static Dataset<Row> nearest(
      Dataset<?> queries,
      Dataset<?> stored,
      String queryColumn,
      String storedColumn,
      int k,
      String metric,
      NearestFilter filter) {
    install(queries.sparkSession());
    return new NearestQuery(
            queryColumn, storedColumn, k, metric, filter.equalOn, filter.differOn, filter.threshold)
        .of(queries, stored);
  }
}
