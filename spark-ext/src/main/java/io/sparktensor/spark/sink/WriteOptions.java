package io.sparktensor.spark.sink;

import io.sparktensor.spark.format.write.Compression;
import java.io.Serializable;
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
 * @param timeZone the session's, which Arrow records with a timestamp column
 */
record WriteOptions(OutputFormat format, Compression compression, String timeZone)
    implements Serializable {

  private static final String FORMAT = "format";
  private static final String COMPRESSION = "compression";

  /** What Spark's batch and streaming writes take for themselves, in lower case. */
  private static final Set<String> SPARK_OPTIONS =
      Set.of(
          "path",
          "maxrecordsperfile",
          "partitionoverwritemode",
          "timezone",
          "checkpointlocation",
          "queryname",
          "retention");

  /** A stream prepares a write for each of its batches. */
  private static final Set<String> WARNINGS_GIVEN = ConcurrentHashMap.newKeySet();

  /** Warns of a compression that the format lacks, and writes without one. */
  static WriteOptions of(Map<String, String> given, String timeZone) {
    OutputFormat format = formatOf(given);
    String text = new CaseInsensitiveStringMap(given).get(COMPRESSION);
    return new WriteOptions(
        format, text == null ? Compression.NONE : compression(format, text), timeZone);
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
  static void warnOfUnused(Set<String> keys) {
    for (String key : keys) {
      if (!hasEffect(key.toLowerCase(Locale.ROOT))) {
        warnOnce(
            "option %s has no effect on a write; the tensor source's own are %s and %s"
                .formatted(key, FORMAT, COMPRESSION));
      }
    }
  }

  private static boolean hasEffect(String key) {
    boolean isSetBySpark = key.startsWith("__");
    // Spark copies every option to the job's Hadoop configuration.
    boolean isForHadoop = key.contains(".") && !key.matches("(parquet|orc|avro)\\..*");
    return key.equals(FORMAT)
        || key.equals(COMPRESSION)
        || SPARK_OPTIONS.contains(key)
        || isSetBySpark
        || isForHadoop;
  }

  private static void warnOnce(String message) {
    if (WARNINGS_GIVEN.add(message)) {
      LoggerFactory.getLogger(WriteOptions.class).warn(message);
    }
  }
}
