package io.sparktensor.spark.settings;

import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Finds the options of a read or a write that have no effect, and words the warning. */
public final class UnusedOptions {
  private UnusedOptions() {}

  /**
   * Returns the options that nothing acts on. Names are compared in any case.
   *
   * @param own the source's options that apply
   * @param sparks the options that Spark itself acts on; one that ends in a dot is a prefix
   */
  public static List<String> among(
      Collection<String> given, List<String> own, List<String> sparks) {
    return given.stream()
        .filter(key -> !isSetBySpark(key) && !isForHadoop(key))
        .filter(
            key ->
                Stream.concat(own.stream(), sparks.stream()).noneMatch(name -> matches(name, key)))
        .sorted()
        .toList();
  }

  private static boolean matches(String name, String key) {
    return name.endsWith(".")
        ? key.toLowerCase(Locale.ROOT).startsWith(name)
        : name.equalsIgnoreCase(key);
  }

  private static boolean isSetBySpark(String key) {
    return key.startsWith("__");
  }

  /** Spark copies every option to Hadoop's settings, where those of other formats lie unread. */
  private static boolean isForHadoop(String key) {
    return key.contains(".") && !key.matches("(?i)(parquet|orc|avro)\\..*");
  }

  /** {@code what} names the read or write, as in "a read of images". */
  public static String warning(List<String> unused, String what, List<String> own) {
    String names = String.join(", ", unused);
    return "%s no effect on %s; beside Spark's options for files, it takes %s"
        .formatted(
            unused.size() == 1 ? "option " + names + " has" : "options " + names + " have",
            what,
            String.join(", ", own));
  }
}
