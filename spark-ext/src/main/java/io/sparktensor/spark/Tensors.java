package io.sparktensor.spark;

import io.sparktensor.gpu.model.Model;
import io.sparktensor.spark.format.HadoopModel;
import io.sparktensor.spark.install.Installation;
import io.sparktensor.spark.settings.TaskSettings;
import io.sparktensor.spark.shim.SparkVersion;
import java.util.Collections;
import java.util.List;
import java.util.TreeSet;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;

/** Sets up and inspects a running session. */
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
            .map(task -> settings.context().device().name())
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
}
