package io.sparktensor.spark.exec;

import io.sparktensor.gpu.Device;
import io.sparktensor.gpu.batch.Batch;
import io.sparktensor.gpu.runtime.Metric;
import io.sparktensor.gpu.runtime.Metrics;
import io.sparktensor.spark.expression.FormulaBuilder;
import io.sparktensor.spark.shim.Scala;
import java.io.Serializable;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.execution.metric.SQLMetrics;
import org.apache.spark.util.CollectionAccumulator;

/** The SQL metrics of one {@link TensorExec}. Made on the driver, and added to by its tasks. */
final class OperatorMetrics implements Metrics, Serializable {
  private static final long serialVersionUID = 1L;

  private final Map<String, SQLMetric> byKey = new LinkedHashMap<>();
  private final Map<Metric, SQLMetric> counters = new EnumMap<>(Metric.class);
  private final Map<Device.Kind, SQLMetric> batches = new EnumMap<>(Device.Kind.class);
  private final SQLMetric outputRows;
  private final CollectionAccumulator<String> devices;
  private final CollectionAccumulator<String> sameKeys;

  OperatorMetrics(SparkSession session) {
    SparkContext spark = session.sparkContext();
    sameKeys = new SameKeyWarning(session);
    spark.register(sameKeys);
    outputRows = count(spark, "numOutputRows", "number of output rows");
    devices = spark.collectionAccumulator();
    batches.put(Device.Kind.GPU, count(spark, "gpuBatches", "batches on a GPU"));
    batches.put(Device.Kind.CPU, count(spark, "openClCpuBatches", "batches on an OpenCL CPU"));
    batches.put(Device.Kind.JVM, count(spark, "jvmBatches", "batches on the JVM"));
    for (Metric metric : Metric.values()) {
      counters.put(
          metric,
          switch (metric) {
            case BATCHES -> count(spark, "batches", "batches");
            case RETRIES -> count(spark, "deviceRetries", "batches tried again");
            case KERNEL_LAUNCHES -> count(spark, "kernelLaunches", "kernel launches");
            case PROGRAM_BUILDS -> count(spark, "programBuilds", "program builds");
            case BUILD_NANOS -> time(spark, "buildTime", "build time");
            case UPLOAD_BYTES -> size(spark, "uploadBytes", "bytes uploaded");
            case UPLOAD_NANOS -> time(spark, "uploadTime", "upload time");
            case KERNEL_NANOS -> time(spark, "kernelTime", "kernel time");
            case DOWNLOAD_BYTES -> size(spark, "downloadBytes", "bytes downloaded");
            case DOWNLOAD_NANOS -> time(spark, "downloadTime", "download time");
            case IMAGES_ON_GPU -> count(spark, "gpuImages", "images decoded on a GPU");
            case IMAGES_ON_HOST -> count(spark, "hostImages", "images decoded on the host");
            case MODEL_ROWS_ON_GPU -> count(spark, "gpuModelRows", "model rows on a GPU");
            case MODEL_ROWS_ON_CPU -> count(spark, "cpuModelRows", "model rows on the CPU");
            case MODEL_RUNS -> count(spark, "modelRuns", "model runs");
            case MODEL_NANOS -> time(spark, "modelTime", "model time");
          });
    }
  }

  private SQLMetric count(SparkContext spark, String key, String label) {
    return register(key, SQLMetrics.createMetric(spark, label));
  }

  private SQLMetric size(SparkContext spark, String key, String label) {
    return register(key, SQLMetrics.createSizeMetric(spark, label, -1));
  }

  private SQLMetric time(SparkContext spark, String key, String label) {
    return register(key, SQLMetrics.createNanoTimingMetric(spark, label, -1));
  }

  private SQLMetric register(String key, SQLMetric metric) {
    byKey.put(key, metric);
    return metric;
  }

  scala.collection.immutable.Map<String, SQLMetric> byKey() {
    return Scala.map(byKey);
  }

  Set<String> devices() {
    return new TreeSet<>(devices.value());
  }

  /** Notes if a batch's rows all have one key. */
  void checkKeys(List<FormulaBuilder.Draw> draws, Batch batch) {
    for (FormulaBuilder.Draw draw : draws) {
      if (sameKeys.isZero() && SameKeyWarning.isDue(draw, batch)) {
        sameKeys.add(draw.function());
      }
    }
  }

  void addOutputRows(long rows) {
    outputRows.add(rows);
  }

  @Override
  public void add(Metric metric, long amount) {
    Objects.requireNonNull(counters.get(metric)).add(amount);
  }

  @Override
  public void ranOn(Device device) {
    SQLMetric onKind = Objects.requireNonNull(batches.get(device.kind()));
    if (onKind.isZero()) {
      devices.add(device.name());
    }
    onKind.add(1);
  }
}
