package io.sparktensor.spark.source;

import io.sparktensor.spark.settings.UnusedOptions;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.apache.commons.io.FilenameUtils;
import org.apache.hadoop.fs.FileStatus;
import org.apache.spark.sql.execution.datasources.DataSource;
import org.apache.spark.sql.execution.datasources.FileFormat;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.slf4j.LoggerFactory;

/** What the driver warns of about one read, once, however many queries use it. */
final class ReadWarnings {
  private static final List<String> SPARKS_OPTIONS =
      List.of(
          "path",
          "paths",
          "basePath",
          "pathGlobFilter",
          "recursiveFileLookup",
          "modifiedBefore",
          "modifiedAfter",
          "timeZone",
          "ignoreCorruptFiles",
          "ignoreMissingFiles",
          "ignoreInvalidPartitionPaths",
          "parquet.",
          FileFormat.OPTION_RETURNING_BATCH(),
          // For streams.
          "maxFilesPerTrigger",
          "maxBytesPerTrigger",
          "maxFileAge",
          "maxCachedFiles",
          "discardCachedInputRatio",
          "latestFirst",
          "fileNameOnly",
          "cleanSource",
          "sourceArchiveDir");

  /**
   * The warnings of all reads. Spark makes a new read for each batch of a stream, and those repeat
   * none of these.
   */
  private static final Set<String> GIVEN_EVER = ConcurrentHashMap.newKeySet();

  private final Set<String> given = ConcurrentHashMap.newKeySet();
  private volatile boolean sawFiles;

  /** Checks the options against the kind of the first file, and those that may lie beside it. */
  void inferred(Map<String, String> options, FileKind first, List<FileStatus> files) {
    sawFiles = true;
    boolean alike =
        files.stream()
                .map(file -> FilenameUtils.getExtension(file.getPath().getName()))
                .distinct()
                .limit(2)
                .count()
            == 1;
    checkOptions(options, kind -> alike ? kind == first : kind.isTable() == first.isTable());
  }

  void ofStores(Map<String, String> options) {
    checkOptions(options, FileKind.STORE::equals);
  }

  void scanned(
      Map<String, String> options, ReadOptions checked, StructType data, StructType partitions) {
    boolean mayBeArrays =
        Arrays.stream(data.fields()).allMatch(field -> ArrayColumn.isOne(field, checked));
    if (!sawFiles) {
      checkOptions(options, kind -> mayBeArrays || kind.isTable());
    }
    for (StructField partition : partitions.fields()) {
      if (mayBeArrays
          && ArrayColumn.named(partition.name())
              .filter(ArrayColumn.givenBy(checked)::contains)
              .isPresent()) {
        warn(
            options,
            "column " + partition.name(),
            "column %s holds the values of the folders %s=; for files of arrays and images, the source's own column is %s"
                .formatted(
                    partition.name(), partition.name(), ArrayColumn.otherName(partition.name())));
      }
    }
  }

  private void checkOptions(Map<String, String> options, Predicate<FileKind> isPossible) {
    List<FileKind> kinds =
        Arrays.stream(FileKind.values())
            .filter(kind -> kind != FileKind.ARRAY_TABLE || options.containsKey("columns"))
            .filter(isPossible)
            .toList();
    String what = kinds.size() == 1 ? kinds.get(0).description() : "these files";
    List<String> own = kinds.stream().flatMap(kind -> kind.options().stream()).distinct().toList();
    List<String> unused = UnusedOptions.among(options.keySet(), own, SPARKS_OPTIONS);
    if (!unused.isEmpty()) {
      warn(options, "options " + unused, UnusedOptions.warning(unused, "a read of " + what, own));
    }
  }

  private void warn(Map<String, String> options, String subject, String message) {
    boolean isFirstEver = GIVEN_EVER.add(subject.toLowerCase(Locale.ROOT));
    boolean isOfStream = options.containsKey(DataSource.GLOB_PATHS_KEY());
    if (isOfStream ? isFirstEver : given.add(subject)) {
      LoggerFactory.getLogger(ReadWarnings.class).warn(message);
    }
  }
}
