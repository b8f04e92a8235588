package io.sparktensor.spark.settings;

import io.sparktensor.spark.catalyst.interop.Scala;
import java.lang.reflect.Field;
import java.util.List;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.executor.CoarseGrainedExecutorBackend;
import org.apache.spark.resource.ResourceInformation;
import org.jspecify.annotations.Nullable;

/** The addresses of the GPUs that Spark has given the running task, or else its executor. */
final class GivenGpus {
  private static final String RESOURCE = "gpu";

  /** They never change, and readers ask for each batch. */
  private static volatile @Nullable List<String> executorsOwn;

  private GivenGpus() {}

  static List<String> addresses() {
    TaskContext task = TaskContext.get();
    if (task == null) {
      return List.of();
    }
    ResourceInformation own = task.resourcesJMap().get(RESOURCE);
    if (own != null) {
      return List.of(own.addresses());
    }
    List<String> known = executorsOwn;
    if (known == null) {
      known = ofExecutor();
      executorsOwn = known;
    }
    return known;
  }

  /** Spark tells these only to a plugin, which an application would have to name as it starts. */
  private static List<String> ofExecutor() {
    Object backend = SparkEnv.get().executorBackend().getOrElse(() -> null);
    if (!(backend instanceof CoarseGrainedExecutorBackend)) {
      return List.of();
    }
    // Scala puts the class's name before the field's.
    for (Field field : CoarseGrainedExecutorBackend.class.getDeclaredFields()) {
      try {
        if (field.getName().endsWith("_resources")
            && field.trySetAccessible()
            && field.get(backend) instanceof scala.collection.Map<?, ?> resources
            && Scala.javaMap(resources).get(RESOURCE) instanceof ResourceInformation gpus) {
          return List.of(gpus.addresses());
        }
      } catch (IllegalAccessException e) {
        throw new IllegalStateException(e);
      }
    }
    return List.of();
  }
}
