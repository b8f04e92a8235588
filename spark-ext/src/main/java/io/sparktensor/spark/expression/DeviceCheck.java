package io.sparktensor.spark.expression;

import io.sparktensor.gpu.runtime.Context;
import io.sparktensor.gpu.runtime.Devices;
import io.sparktensor.kernels.functions.ModelFunctions;
import io.sparktensor.spark.row.TaskError;
import io.sparktensor.spark.settings.TaskSettings;
import java.io.Serializable;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.internal.SQLConf;
import org.slf4j.LoggerFactory;

/**
 * Fails if the device that the session asks for is missing, though a call evaluated row by row will
 * not use it. A cluster's driver need not have the executors' devices, so it does not check.
 */
final class DeviceCheck implements Runnable, Serializable {
  private static final long serialVersionUID = 1L;

  private transient boolean passed;

  @Override
  public void run() {
    if (passed) {
      return;
    }
    boolean inTask = TaskContext.get() != null;
    if (inTask || isLocalMode()) {
      TaskSettings settings = TaskSettings.of(SQLConf.get());
      if (!settings.device().equals("auto")) {
        TaskError.around(settings::context);
      }
    }
    passed = inTask; // on the driver a call outlives changes to the setting
  }

  /** Returns the device for a model that runs row by row. */
  static Context forModels() {
    TaskSettings settings = TaskSettings.of(SQLConf.get());
    if (TaskContext.get() != null || isLocalMode()) {
      return settings.context();
    }
    LoggerFactory.getLogger(DeviceCheck.class)
        .warn(
            "{}: Spark evaluates this call on the driver, so its model runs on the driver's CPU.",
            ModelFunctions.PREDICT);
    return Devices.select("jvm");
  }

  private static boolean isLocalMode() {
    SparkEnv environment = SparkEnv.get();
    String master = environment == null ? "" : environment.conf().get("spark.master", "");
    return master.equals("local") || master.startsWith("local[");
  }
}
