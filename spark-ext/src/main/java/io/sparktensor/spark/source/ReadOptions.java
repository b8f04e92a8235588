package io.sparktensor.spark.source;

import io.sparktensor.gpu.image.ImageFile;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.ImageMode;
import io.sparktensor.spark.format.ArrayFile;
import io.sparktensor.spark.format.FormatVersion;
import io.sparktensor.spark.format.UnsupportedFile;
import io.sparktensor.spark.format.store.Tiling;
import io.sparktensor.spark.shim.Scala;
import java.io.IOException;
import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.function.FailablePredicate;
import org.apache.commons.lang3.function.FailableSupplier;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.catalyst.FileSourceOptions;
import org.apache.spark.sql.execution.datasources.FileFormat;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.jspecify.annotations.Nullable;

/**
 * The options of a read, checked on the driver.
 *
 * @param name the arrays to read, or null for all
 * @param columns whether each array of a file is a column
 * @param tile the shape of a row, or null for entries of axis 0 or whole arrays
 * @param mode how images are decoded, or null if the user did not say
 * @param mergeSchema whether the option asks for the columns of all files
 * @param returningBatch whether Spark wants batches, not rows
 */
record ReadOptions(
    boolean split,
    @Nullable String name,
    boolean columns,
    @Nullable List<Long> tile,
    boolean decode,
    boolean describe,
    @Nullable ImageMode mode,
    boolean verifyChecksum,
    boolean mergeSchema,
    boolean ignoreCorruptFiles,
    boolean returningBatch)
    implements Serializable {

  private static final int NAMES_SHOWN = 20;

  ReadOptions {
    if (columns && !split) {
      throw new TensorException("it gives a row for each entry of axis 0, so split cannot be false")
          .in("option columns");
    }
    if (columns && (tile != null || describe)) {
      throw new TensorException("it cannot go with tile or describe").in("option columns");
    }
    if (tile != null && !split) {
      throw new TensorException("it gives a row for each tile, so split cannot be false")
          .in("option tile");
    }
  }

  static ReadOptions of(scala.collection.immutable.Map<String, String> given) {
    Map<String, String> options = new CaseInsensitiveStringMap(Scala.javaMap(given));
    return new ReadOptions(
        flag(options, "split", true),
        options.get("name"),
        flag(options, "columns", false),
        options.containsKey("tile") ? tile(options.get("tile")) : null,
        flag(options, "decode", true),
        flag(options, "describe", false),
        options.containsKey("mode") ? mode(options.get("mode")) : null,
        flag(options, "verifyChecksum", true),
        flag(options, "mergeSchema", false),
        new FileSourceOptions(given).ignoreCorruptFiles(),
        flag(options, FileFormat.OPTION_RETURNING_BATCH(), false));
  }

  /** Python's lists and tuples arrive with their brackets. */
  private static List<Long> tile(String text) {
    List<Long> lengths =
        Arrays.stream(StringUtils.strip(text, "()[], ").split(",", -1))
            .map(length -> NumberUtils.toLong(length.strip(), 0))
            .toList();
    if (lengths.stream().anyMatch(length -> length < 1 && length != Tiling.WHOLE)) {
      throw new TensorException(
              "'%s' is not valid; give each axis a length, or -1 for all of it, such as -1,64,64"
                  .formatted(text))
          .in("option tile");
    }
    return lengths;
  }

  /** Tells whether the options ask for what only a {@link Store} can do. */
  boolean needsStore() {
    return tile != null || describe;
  }

  private static ImageMode mode(String text) {
    try {
      return ImageMode.of(text);
    } catch (TensorException e) {
      throw e.in("option mode");
    }
  }

  private static boolean flag(Map<String, String> options, String key, boolean defaultValue) {
    String text = options.get(key);
    if (text == null) {
      return defaultValue;
    }
    return switch (text.strip().toLowerCase(Locale.ROOT)) {
      case "true" -> true;
      case "false" -> false;
      default ->
          throw new TensorException("'" + text + "' is not valid; use true or false")
              .in("option " + key);
    };
  }

  /** {@code subject} names the image in errors. */
  ImageFile image(byte[] bytes, String subject) {
    return new ImageFile(bytes, mode, subject, false);
  }

  /** For Parquet, {@code conf} has the option or else the session's setting. */
  boolean mergesSchemas(FileKind kind, Configuration conf) {
    return kind == FileKind.PARQUET
        ? ParquetSettings.isOn(conf, SQLConf.PARQUET_SCHEMA_MERGING_ENABLED())
        : mergeSchema && kind.isTable();
  }

  /** Returns the arrays that {@link #name} asks for, in the file's order. Each must be there. */
  List<ArrayFile.Entry> pick(ArrayFile file) throws IOException {
    FormatVersion.requireKnown(file.version());
    List<String> all = file.entries().stream().map(ArrayFile.Entry::name).toList();
    Set<String> names = Set.copyOf(pick(Set.copyOf(all)::contains, () -> all));
    return file.entries().stream().filter(entry -> names.contains(entry.name())).toList();
  }

  /**
   * As above, for a store. With names to look for, {@code all} is called only if one is missing.
   */
  List<String> pick(
      FailablePredicate<String, IOException> has, FailableSupplier<List<String>, IOException> all)
      throws IOException {
    if (name == null) {
      return all.get();
    }
    List<String> wanted =
        has.test(name)
            ? List.of(name)
            : Arrays.stream(name.split(",", -1)).map(String::strip).distinct().toList();
    for (String one : wanted) {
      if (!has.test(one)) {
        List<String> present = all.get();
        throw UnsupportedFile.of(
            "option name asks for '%s', but the file holds %s%s; to pick from files that differ, %s"
                .formatted(
                    one,
                    present.stream().limit(NAMES_SHOWN).toList(),
                    present.size() > NAMES_SHOWN ? " and more" : "",
                    columns
                        ? "list the columns in schema(...) instead"
                        : "filter on the column name instead"));
      }
    }
    return wanted;
  }
}
