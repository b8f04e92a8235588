package io.sparktensor.spark.install;

import io.sparktensor.gpu.Device;
import io.sparktensor.gpu.backend.DeviceInfo;
import io.sparktensor.gpu.choice.DeviceChoice;
import io.sparktensor.gpu.choice.SetupAdvice;
import io.sparktensor.gpu.diagnosis.SelfCheck;
import io.sparktensor.gpu.opencl.Discovery;
import io.sparktensor.gpu.runtime.Devices;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.settings.TaskSettings;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.SparkEnv;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** One executor's rows of {@code tensor_devices()}: each OpenCL device, and then the JVM. */
final class DeviceRows {
  static final StructType SCHEMA =
      new StructType()
          .add("executor", DataTypes.StringType)
          .add("host", DataTypes.StringType)
          .add("device", DataTypes.StringType)
          .add("platform", DataTypes.StringType)
          .add("kind", DataTypes.StringType)
          .add("memory_bytes", DataTypes.LongType)
          .add("uuid", DataTypes.StringType)
          .add("pci_address", DataTypes.StringType)
          .add("chosen", DataTypes.BooleanType)
          .add("reason", DataTypes.StringType)
          .add("self_check", DataTypes.StringType)
          .add("advice", DataTypes.StringType);

  private final String executor = SparkEnv.get().executorId();
  private final String host = SparkEnv.get().blockManager().blockManagerId().host();
  private final Discovery.Found found = Devices.found();
  private final String advice =
      Stream.concat(
              found.problems().stream().map(problem -> "OpenCL: " + problem + "."),
              SetupAdvice.on(found).stream())
          .collect(Collectors.joining(" "));
  private final Devices.@Nullable Selection selection;
  private final @Nullable String refusal;

  /** Make it in a task. A device that cannot be had is reported, not thrown. */
  DeviceRows(TaskSettings settings) {
    Devices.Selection selected = null;
    String refused = null;
    try {
      selected = settings.select();
    } catch (TensorException e) {
      refused = e.getMessage();
    }
    selection = selected;
    refusal = refused;
  }

  String executor() {
    return executor;
  }

  List<Row> rows() {
    List<Row> rows = new ArrayList<>();
    for (DeviceInfo device : found.listings()) {
      rows.add(row(rows.size(), device, device.isGpu() ? Device.Kind.GPU : Device.Kind.CPU));
    }
    Device jvm = Devices.select("jvm").device();
    long heap = Runtime.getRuntime().maxMemory();
    rows.add(
        row(
            DeviceChoice.NONE,
            new DeviceInfo(jvm.name(), jvm.platform(), false, heap, true, null, null, null),
            jvm.kind()));
    return rows;
  }

  /** Only the chosen device is checked: the others may be other executors'. */
  private Row row(int place, DeviceInfo device, Device.Kind kind) {
    Devices.Selection chosen =
        selection != null && selection.choice().device() == place ? selection : null;
    String notChosen = device.isUsable() ? refusal : device.unsuitable();
    return RowFactory.create(
        executor,
        host,
        device.name(),
        device.platform(),
        kind.name(),
        device.memoryBytes(),
        device.uuid(),
        device.pciAddress(),
        chosen != null,
        chosen != null ? chosen.choice().reason() : notChosen,
        chosen != null ? SelfCheck.of(chosen.context()) : null,
        advice.isEmpty() ? null : advice);
  }

  /** Returns the row of an executor that could not be asked. */
  static Row unreached(String executor, String host) {
    @Nullable Object[] values = new Object[SCHEMA.size()];
    values[SCHEMA.fieldIndex("executor")] = executor;
    values[SCHEMA.fieldIndex("host")] = host;
    values[SCHEMA.fieldIndex("chosen")] = false;
    values[SCHEMA.fieldIndex("reason")] = "it had no free core, so it was not asked; try again";
    return RowFactory.create(values);
  }
}
