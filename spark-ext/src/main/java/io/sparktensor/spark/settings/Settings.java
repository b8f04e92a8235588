package io.sparktensor.spark.settings;

import io.sparktensor.gpu.backend.Limits;
import io.sparktensor.gpu.runtime.Options;
import java.util.List;
import java.util.Locale;
import org.apache.commons.lang3.BooleanUtils;
import org.apache.spark.network.util.JavaUtils;

/** The settings. {@code docs/settings.md} is printed from these declarations. */
public final class Settings {
  public static final Setting<String> DEVICE =
      new Setting<>(
          "spark.tensor.device",
          Setting.Reach.SESSION,
          "auto, gpu, opencl, jvm, or part of a device's or platform's name",
          "auto",
          Settings::notEmpty,
          "Where each executor computes. `gpu` needs a GPU, `opencl` takes any OpenCL device, and"
              + " `jvm` runs generated Java. `auto` takes a GPU if there is one, and else the JVM. Any other value fails the"
              + " query if an executor has no such device.");

  public static final Setting<Long> BATCH_BYTES =
      new Setting<>(
          "spark.tensor.batchBytes",
          Setting.Reach.SESSION,
          "auto, or a size from 1 byte to 1g, such as 512k or 8m",
          "auto",
          text -> text.equalsIgnoreCase("auto") ? 0 : size(text, 1, 1L << 30),
          "How many bytes of tensors a batch aims at, as read from a file, as a kernel's input and"
              + " as its output. `auto` is 16m with a GPU, else 8m. A batch holds at least one row, however large. It changes speed"
              + " and memory use, and of results only the last bits of a float aggregate.");

  public static final Setting<Integer> MODEL_BATCH_ROWS =
      new Setting<>(
          "spark.tensor.modelBatchRows",
          Setting.Reach.SESSION,
          "auto, or a number from 1 to 1024",
          "auto",
          Settings::modelRows,
          "The most rows that `tensor_predict` gives a model at once. `auto` is 64, or fewer where their inputs and outputs would pass 64m on a GPU, or 4m on the CPU."
              + " Lower it if the model runs out of memory. A model whose batch size is fixed gets that size.");

  public static final Setting<Long> BROADCAST_BYTES =
      new Setting<>(
          "spark.tensor.broadcastBytes",
          Setting.Reach.SESSION,
          "a size up to 1g, such as 0 or 256m",
          "64m",
          text -> size(text, 0, 1L << 30),
          "The largest stored side that [`nearest`](nearest.md) broadcasts, counting its vectors and the columns that the query uses."
              + " The driver needs about four times as much heap. It never changes the result.");

  public static final Setting<Long> PINNED_BYTES =
      new Setting<>(
          "spark.tensor.pinnedBytes",
          Setting.Reach.APPLICATION,
          "auto, or a size such as 0 or 512m",
          "auto",
          text -> limit(text, 0),
          "The most host memory that an executor pins for each GPU that it uses. `auto` is 2g, or a quarter of the GPU's memory if that is less."
              + " Tasks share it evenly, and past its share a task uses ordinary memory, which transfers more slowly.");

  public static final Setting<Long> DEVICE_BYTES =
      new Setting<>(
          "spark.tensor.deviceBytes",
          Setting.Reach.APPLICATION,
          "auto, or a size of 1m or more, such as 4g",
          "auto",
          text -> limit(text, 1 << 20),
          "The most memory that an executor's buffers take on its device. A row whose input, output and intermediate results need more is an error."
              + " `auto` is a quarter of the device's memory, up to 8g, but lets a row that needs more run alone. A size past the device's memory means all of it.");

  public static final Setting<Boolean> FIT_WIDE_ROWS =
      new Setting<>(
          "spark.tensor.fitWideRows",
          Setting.Reach.SESSION,
          "true or false",
          "true",
          text -> BooleanUtils.toBoolean(text.toLowerCase(Locale.ROOT), "true", "false"),
          "Whether Spark's own Parquet reader and writer, and its windows, are [fitted to wide rows](cluster.md#wide-rows). With `false` they keep the session's settings.");

  public static final Setting<Long> SPECIALIZE_AFTER_BYTES =
      new Setting<>(
          "spark.tensor.internal.specializeAfterBytes",
          Setting.Reach.SESSION,
          "a size, such as 0 or 256m",
          (Options.DEFAULT.specializeAfterBytes() >> 20) + "m",
          text -> size(text, 0, Long.MAX_VALUE),
          "How many bytes one shape moves before it gets a program with its sizes as constants.");

  private Settings() {}

  public static List<Setting<?>> all() {
    return List.of(
        DEVICE,
        BATCH_BYTES,
        MODEL_BATCH_ROWS,
        BROADCAST_BYTES,
        PINNED_BYTES,
        DEVICE_BYTES,
        FIT_WIDE_ROWS,
        SPECIALIZE_AFTER_BYTES);
  }

  private static String notEmpty(String text) {
    if (text.isEmpty()) {
      throw new IllegalArgumentException("the value is empty");
    }
    return text;
  }

  private static int modelRows(String text) {
    if (text.equalsIgnoreCase("auto")) {
      return 0;
    }
    int rows = Integer.parseInt(text);
    if (rows < 1 || rows > 1024) {
      throw new IllegalArgumentException(rows + " is out of range");
    }
    return rows;
  }

  private static long limit(String text, long least) {
    return text.equalsIgnoreCase("auto") ? Limits.AUTO : size(text, least, Long.MAX_VALUE);
  }

  private static long size(String text, long least, long most) {
    long bytes = JavaUtils.byteStringAsBytes(text);
    if (bytes < least || bytes > most) {
      throw new IllegalArgumentException(bytes + " is not within " + least + " to " + most);
    }
    return bytes;
  }
}
