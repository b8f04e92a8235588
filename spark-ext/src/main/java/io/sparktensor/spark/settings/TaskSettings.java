package io.sparktensor.spark.settings;

import io.sparktensor.gpu.backend.Limits;
import io.sparktensor.gpu.choice.DeviceRequest;
import io.sparktensor.gpu.runtime.Context;
import io.sparktensor.gpu.runtime.Devices;
import io.sparktensor.gpu.runtime.Options;
import java.io.Serializable;
import java.util.regex.Pattern;
import org.apache.spark.SparkEnv;
import org.apache.spark.sql.internal.SQLConf;

/**
 * A session's settings, read and checked on the driver, for its tasks to carry.
 *
 * @param batchBytes 0 leaves it to the device
 */
public record TaskSettings(
    String device,
    long batchBytes,
    long specializeAfterBytes,
    int modelBatchRows,
    long pinnedBytes,
    long deviceBytes)
    implements Serializable {
  private static final Pattern NUMBER = Pattern.compile("[0-9]{1,9}");

  public static TaskSettings of(SQLConf conf) {
    return new TaskSettings(
        Settings.DEVICE.read(conf),
        Settings.BATCH_BYTES.read(conf),
        Settings.SPECIALIZE_AFTER_BYTES.read(conf),
        Settings.MODEL_BATCH_ROWS.read(conf),
        Settings.PINNED_BYTES.read(conf),
        Settings.DEVICE_BYTES.read(conf));
  }

  /** Call it in the task, as {@link #context}. */
  public Options options() {
    return new Options(
        batchBytes > 0 ? batchBytes : context().batchBytes(), specializeAfterBytes, modelBatchRows);
  }

  /** Returns this JVM's context for the device. Call it in the task: the driver may have no GPU. */
  public Context context() {
    return select().context();
  }

  /** As {@link #context}, with the reason. */
  public Devices.Selection select() {
    Devices.limit(new Limits(pinnedBytes, deviceBytes));
    return Devices.select(new DeviceRequest(device, GivenGpus.addresses(), executorNumber()));
  }

  private static int executorNumber() {
    SparkEnv environment = SparkEnv.get();
    String id = environment == null ? "" : environment.executorId();
    return NUMBER.matcher(id).matches() ? Integer.parseInt(id) : 0;
  }
}
