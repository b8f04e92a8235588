package io.sparktensor.spark.settings;

import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.spark.TensorPlugin;
import io.sparktensor.spark.testing.TestSpark;
import java.util.List;
import java.util.Map;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.internal.plugin.PluginContextImpl;
import org.apache.spark.resource.ResourceInformation;
import org.junit.jupiter.api.Test;

/** Local mode has no resources; {@code .ci/cluster} has real executors, with and without plugin. */
class GivenGpusTest {
  private static String seenByATask() {
    return JavaSparkContext.fromSparkContext(TestSpark.session().sparkContext())
        .parallelize(List.of(0), 1)
        .map(task -> String.join(" ", GivenGpus.addresses()))
        .first();
  }

  @Test
  void aTaskThatAsksForNoGpuHasThoseThatThePluginWasTold() {
    assertThat(seenByATask()).isEmpty();
    Map<String, ResourceInformation> resources =
        Map.of(
            "gpu", new ResourceInformation("gpu", new String[] {"GPU-a", "GPU-b"}),
            "fpga", new ResourceInformation("fpga", new String[] {"0"}));
    SparkEnv spark = SparkEnv.get();
    ExecutorPlugin plugin = new TensorPlugin().executorPlugin();
    plugin.init(
        new PluginContextImpl(
            "tensor", spark.rpcEnv(), spark.metricsSystem(), spark.conf(), "0", resources),
        Map.of());
    try {
      assertThat(seenByATask()).isEqualTo("GPU-a GPU-b");
    } finally {
      plugin.shutdown();
    }
    assertThat(seenByATask()).isEmpty();
  }
}
