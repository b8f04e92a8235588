package io.sparktensor.spark.settings;

import io.sparktensor.spark.shim.Scala;
import java.lang.reflect.Field;
import java.util.List;
import java.util.Map;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.executor.CoarseGrainedExecutorBackend;
import org.apache.spark.resource.ResourceInformation;
import org.jspecify.annotations.Nullable;

/** The addresses of the GPUs that Spark has given the running task, or else its executor. */
public final class GivenGpus {
  private static final String RESOURCE = "gpu";

  /** Null until the plugin has told them, or a task has had to look. */
  private static volatile @Nullable List<String> executorsOwn;

  private GivenGpus() {}

  /** Takes what Spark tells a plugin as the executor starts. */
  public static void setExecutorResources(Map<String, ResourceInformation> resources) {
    executorsOwn = gpusOf(resources);
  }

  static List<String> addresses() {
    TaskContext task = TaskContext.get();
    if (task == null) {
      return List.of();
    }
    List<String> own = gpusOf(task.resourcesJMap());
    if (!own.isEmpty()) {
      return own;
    }
    List<String> known = executorsOwn;
    if (known == null) {
      known = gpusOf(resourcesWithoutPlugin());
      executorsOwn = known;
    }
    return known;
  }

  private static List<String> gpusOf(Map<?, ?> resources) {
    return resources.get(RESOURCE) instanceof ResourceInformation gpus
        ? List.of(gpus.addresses())
        : List.of();
  }

  /** Reads a private field, since Spark tells an executor's resources to nothing but a plugin. */
  private static Map<?, ?> resourcesWithoutPlugin() {
    Object backend = SparkEnv.get().executorBackend().getOrElse(() -> null);
    if (!(backend instanceof CoarseGrainedExecutorBackend)) {
      return Map.of();
    }
    // Scala puts the class's name before the field's.
    for (Field field : CoarseGrainedExecutorBackend.class.getDeclaredFields()) {
      try {
        if (field.getName().endsWith("_resources")
            && field.trySetAccessible()
            && field.get(backend) instanceof scala.collection.Map<?, ?> resources) {
          return Scala.javaMap(resources);
        }
      } catch (IllegalAccessException e) {
        throw new IllegalStateException(e);
      }
    }
    return Map.of();
  }
}
