package io.sparktensor.spark.format;

import java.util.Map;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** The mark in the metadata of the files that have any, so that the layout can change later. */
public final class FormatVersion {
  public static final String KEY = "sparktensor.format.version";
  private static final String CURRENT = "1";
  public static final Map<String, String> METADATA = Map.of(KEY, CURRENT);

  private FormatVersion() {}

  /** Refuses a layout that this release would misread. Other programs' files have no mark. */
  public static void requireKnown(@Nullable String version) {
    if (version != null && !version.equals(CURRENT)) {
      throw UnsupportedFile.of(
          "the file has format version '%s', but this release reads version %s; upgrade spark-tensor"
              .formatted(StringUtils.abbreviate(version, 20), CURRENT));
    }
  }
}
