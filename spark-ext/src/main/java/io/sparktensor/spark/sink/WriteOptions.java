package io.sparktensor.spark.sink;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.CodecFunctions;
import io.sparktensor.spark.format.write.Compression;
import io.sparktensor.spark.settings.UnusedOptions;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.slf4j.LoggerFactory;

/**
 * The options of a write, checked on the driver.
 *
 * @param quality that of JPEGs
 * @param timeZone the session's, which Arrow records with a timestamp column
 */
record WriteOptions(OutputFormat format, Compression compression, long quality, String timeZone)
    implements Serializable {

  private static final String FORMAT = "format";
  private static final String COMPRESSION = "compression";

  private static final String QUALITY = "quality";

  /** What Spark's batch and streaming writes take for themselves. */
  private static final List<String> SPARK_OPTIONS =
      List.of(
          "path",
          "maxRecordsPerFile",
          "partitionOverwriteMode",
          "timeZone",
          "checkpointLocation",
          "queryName",
          "retention");

  /** A stream prepares a write for each of its batches. */
  private static final Set<String> WARNINGS_GIVEN = ConcurrentHashMap.newKeySet();

  /** Warns of a compression that the format lacks, and writes without one. */
  static WriteOptions of(Map<String, String> given, String timeZone) {
    OutputFormat format = formatOf(given);
    String text = new CaseInsensitiveStringMap(given).get(COMPRESSION);
    return new WriteOptions(
        format,
        text == null ? format.compressions().get(0) : compression(format, text),
        quality(given),
        timeZone);
  }

  private static long quality(Map<String, String> given) {
    String text =
        new CaseInsensitiveStringMap(given)
            .getOrDefault(QUALITY, String.valueOf(CodecFunctions.QUALITY.defaultValue()));
    try {
      return CodecFunctions.QUALITY.read(Long.parseLong(text.strip()));
    } catch (NumberFormatException | TensorException e) {
      throw new TensorException("'" + text + "' is not valid; use 1 to 100", e)
          .in("option quality");
    }
  }

  static OutputFormat formatOf(Map<String, String> given) {
    return OutputFormat.of(
        new CaseInsensitiveStringMap(given).getOrDefault(FORMAT, OutputFormat.ARROW.toString()));
  }

  private static Compression compression(OutputFormat format, String text) {
    String name = text.strip().toLowerCase(Locale.ROOT);
    Optional<Compression> known =
        format.compressions().stream().filter(each -> each.toString().equals(name)).findFirst();
    if (known.isEmpty() && !name.equals("uncompressed")) {
      warnOnce(
          "option compression: %s has no '%s', so the files are not compressed; use %s"
              .formatted(
                  format,
                  text,
                  format.compressions().size() > 1
                      ? "one of " + format.compressions()
                      : "format arrow or npz"));
    }
    return known.orElse(Compression.NONE);
  }

  /** Warns of each option that neither this format, Spark nor Hadoop looks at. */
  void warnOfUnused(Set<String> keys) {
    List<String> own = new ArrayList<>(List.of(FORMAT, COMPRESSION));
    switch (format) {
      case JPEG, WEBDATASET -> own.add(QUALITY);
      case ZARR -> own.addAll(ZarrOptions.NAMES);
      default -> {}
    }
    List<String> unused = UnusedOptions.among(keys, own, SPARK_OPTIONS);
    if (!unused.isEmpty()) {
      warnOnce(UnusedOptions.warning(unused, "a write", own));
    }
  }

  static void warnOnce(String message) {
    if (WARNINGS_GIVEN.add(message)) {
      LoggerFactory.getLogger(WriteOptions.class).warn(message);
    }
  }
}
