package io.sparktensor.spark.source;

import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.Shard;
import io.sparktensor.spark.format.UnsupportedFile;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import org.apache.commons.io.IOUtils;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * The samples of a WebDataset shard. A tar file has no index, so they all fall to the split that
 * starts it.
 */
final class ShardSplit implements SplitReader {
  private static final String PATH = "path";
  private static final String KEY = "key";

  static final StructType OWN_COLUMNS =
      new StructType().add(PATH, DataTypes.StringType).add(KEY, DataTypes.StringType);

  /** So many samples give a shard's columns, unless the user asks for those of all. */
  private static final int SAMPLES_FOR_SCHEMA = 1000;

  private static final int MAX_ROWS = 4096;
  private static final int MAX_WARNINGS = 100;

  /** A batch of packed JPEGs may be this many times its size once decoded. */
  private static final int DECODED_SHARE = 8;

  private static final Set<String> WARNINGS_GIVEN = ConcurrentHashMap.newKeySet();

  private final TensorFileScan scan;
  private final String path;
  private final Set<String> known;
  private final @Nullable Shard shard;
  private @Nullable TensorException failure;

  /** Borrows {@code file}. */
  ShardSplit(TensorFileScan scan, PartitionedFile split, ByteSource file) throws IOException {
    this.scan = scan;
    this.path = split.toPath().toString();
    this.known = names(scan.dataSchema());
    this.shard = split.start() > 0 ? null : new Shard(file, names(scan.schema())::contains);
  }

  private static Set<String> names(StructType schema) {
    return Arrays.stream(schema.fieldNames())
        .map(name -> name.toLowerCase(Locale.ROOT))
        .collect(Collectors.toSet());
  }

  /** A shard without samples has no columns, so that the next one gives them. */
  static StructType schema(ByteSource file, boolean ofAllSamples) throws IOException {
    Set<String> extensions = new LinkedHashSet<>();
    try (Shard shard = new Shard(file, any -> false)) {
      for (long read = 0; ofAllSamples || read < SAMPLES_FOR_SCHEMA; read++) {
        Shard.Sample sample = shard.next();
        if (sample == null) {
          break;
        }
        extensions.addAll(sample.members().keySet());
      }
    }
    List<StructField> fields =
        new ArrayList<>(extensions.isEmpty() ? List.of() : List.of(OWN_COLUMNS.fields()));
    extensions.forEach(
        extension ->
            fields.add(
                DataTypes.createStructField(
                    columnOf(extension), ShardColumn.typeOf(extension), true)));
    return DataTypes.createStructType(fields);
  }

  private static String columnOf(String extension) {
    if (extension.equals(PATH) || extension.equals(KEY)) {
      throw UnsupportedFile.of(
          new TensorException(
              "the extension '%s' is the name of the source's own column; rename those members"
                  .formatted(extension)));
    }
    return extension;
  }

  @Override
  public @Nullable Vectors next() throws IOException {
    if (failure != null) {
      throw failure;
    }
    long batchBytes = scan.settings().options().batchBytes();
    try (Scope scope = new Scope()) {
      List<ShardColumn> columns =
          Arrays.stream(scan.schema().fields())
              .map(field -> scope.own(new ShardColumn(field, scan, MAX_ROWS, batchBytes / 2)))
              .toList();
      int rows = fill(columns, batchBytes / 2);
      if (rows == 0 && failure != null) {
        throw failure;
      }
      return rows == 0
          ? null
          : new Vectors(rows, columns.stream().map(ShardColumn::build).toList());
    }
  }

  /** Returns the number of whole rows. Those before a fault are given first. */
  private int fill(List<ShardColumn> columns, long bytes) throws IOException {
    int rows = 0;
    long read = 0;
    long decoded = 0;
    try {
      while (shard != null
          && rows < MAX_ROWS
          && Math.max(read, decoded / DECODED_SHARE) <= bytes * 3 / 4
          && columns.stream().mapToLong(ShardColumn::heldBytes).sum() <= bytes * 3 / 4) {
        Shard.Sample sample = shard.next();
        if (sample == null) {
          break;
        }
        List<LongSupplier> cells = cells(sample, columns);
        if (cells != null) {
          read += sample.members().values().stream().mapToLong(member -> member.length).sum();
          decoded += cells.stream().mapToLong(LongSupplier::getAsLong).sum();
          rows++;
        }
      }
    } catch (TensorException e) {
      failure = e;
    }
    return rows;
  }

  /** Returns null for a sample that is skipped, which does not cost the shard its others. */
  private @Nullable List<LongSupplier> cells(Shard.Sample sample, List<ShardColumn> columns) {
    checkExtensions(sample.members().keySet());
    List<LongSupplier> cells = new ArrayList<>();
    try {
      for (String column : scan.schema().fieldNames()) {
        String name = column.toLowerCase(Locale.ROOT);
        byte[] member =
            switch (name) {
              case PATH -> path.getBytes(StandardCharsets.UTF_8);
              case KEY -> sample.key().getBytes(StandardCharsets.UTF_8);
              default -> sample.members().get(name);
            };
        cells.add(
            columns
                .get(cells.size())
                .prepare(member, path + ", member '" + sample.key() + "." + name + "'"));
      }
    } catch (TensorException e) {
      if (!scan.options().ignoreCorruptFiles()) {
        throw e;
      }
      LoggerFactory.getLogger(ShardSplit.class).warn("Skipped the sample of {}", e.getMessage());
      return null;
    }
    return cells;
  }

  private void checkExtensions(Set<String> extensions) {
    if (!known.contains(KEY) && Collections.disjoint(known, extensions)) {
      throw UnsupportedFile.of(
          new TensorException(
              "it is a shard of %s, with none of the columns %s; option pathGlobFilter picks files, and if every shard is damaged, a schema must name their columns"
                  .formatted(extensions, List.of(scan.dataSchema().fieldNames()))));
    }
    for (String extension : extensions) {
      if (!known.contains(columnOf(extension))
          && WARNINGS_GIVEN.size() < MAX_WARNINGS
          && WARNINGS_GIVEN.add(extension)) {
        LoggerFactory.getLogger(ShardSplit.class)
            .warn(
                "{}: its members of the extension '{}' have no column. If you want them, name them in the schema, or infer it from all samples with the option mergeSchema",
                path,
                extension);
      }
    }
  }

  @Override
  public void close() throws IOException {
    IOUtils.close(shard);
  }
}
