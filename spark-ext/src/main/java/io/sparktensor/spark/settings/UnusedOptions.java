package io.sparktensor.spark.settings;

import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;

/** Finds the options of a read or a write that have no effect, and words the warning. */
public final class UnusedOptions {
  private UnusedOptions() {}

  /**
   * Returns the options that nothing acts on. Names are compared in any case.
   *
   * @param own the source's options that apply
   * @param sparks the options that Spark itself acts on
   */
  public static List<String> among(
      Collection<String> given, List<String> own, List<String> sparks) {
    return given.stream()
        // Spark sets options of the first form itself, and passes the second on to Hadoop.
        .filter(key -> !key.startsWith("__") && !key.contains("."))
        .filter(
            key -> Stream.concat(own.stream(), sparks.stream()).noneMatch(key::equalsIgnoreCase))
        .sorted()
        .toList();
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
