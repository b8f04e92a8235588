package io.sparktensor.spark.exec;

import io.sparktensor.spark.shim.UnarySparkPlan;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.jspecify.annotations.Nullable;

/** An operator that runs batches on a device, and has the metrics of that. */
public abstract class DeviceExec extends UnarySparkPlan {
  private static final long serialVersionUID = 1L;

  private @Nullable OperatorMetrics metrics;

  DeviceExec(SparkPlan child) {
    super(child);
  }

  @Override
  public scala.collection.immutable.Map<String, SQLMetric> metrics() {
    return operatorMetrics().byKey();
  }

  synchronized OperatorMetrics operatorMetrics() {
    if (metrics == null) {
      metrics = new OperatorMetrics(sparkContext());
    }
    return metrics;
  }
}
