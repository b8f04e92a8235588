package io.sparktensor.spark;

import io.sparktensor.spark.settings.GivenGpus;
import java.util.Map;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.api.plugin.SparkPlugin;
import org.jspecify.annotations.Nullable;

/**
 * Tells each executor which GPUs Spark has given it, so that a task that asks for none keeps to
 * those: {@code --conf spark.plugins=io.sparktensor.spark.TensorPlugin}. It adds no functions, so
 * set {@link TensorExtensions} too.
 */
public final class TensorPlugin implements SparkPlugin {
  @Override
  public @Nullable DriverPlugin driverPlugin() {
    return null;
  }

  @Override
  public ExecutorPlugin executorPlugin() {
    return new ExecutorPlugin() {
      @Override
      public void init(PluginContext context, Map<String, String> extraConf) {
        GivenGpus.setExecutorResources(context.resources());
      }

      @Override
      public void shutdown() {
        GivenGpus.setExecutorResources(Map.of());
      }
    };
  }
}
