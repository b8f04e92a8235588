package io.sparktensor.spark.source;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.zarr.ZarrStore;
import io.sparktensor.spark.shim.Bases;
import io.sparktensor.spark.shim.Scala;
import io.sparktensor.spark.sink.OverwriteCheck;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.deploy.SparkHadoopUtil;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Map;

/** The Zarr stores of one load. */
record StoreTable(
    SparkSession session, List<Path> paths, Map<String, String> options, StructType dataSchema)
    implements SupportsRead, OverwriteCheck.Stores {

  /** Returns null unless the first path is a store. */
  static @Nullable StoreTable of(CaseInsensitiveStringMap given, @Nullable StructType schema) {
    SparkSession session = SparkSession.active();
    Map<String, String> options = Scala.map(given.asCaseSensitiveMap());
    Configuration conf = session.sessionState().newHadoopConfWithOptions(options);
    List<Path> paths = new ArrayList<>();
    try {
      for (String pattern : patterns(given)) {
        Path path = new Path(pattern);
        List<FileStatus> found = matches(path, conf);
        if (found.isEmpty()) {
          return notAStore(paths, path, "there is no such path");
        }
        for (FileStatus each : found) {
          if (!each.isDirectory() || !ZarrStore.recognizes(new TaskFolder(each.getPath(), conf))) {
            return notAStore(
                paths, each.getPath(), "it is not a Zarr store, as the paths before it are");
          }
          paths.add(each.getPath());
        }
      }
    } catch (IOException e) {
      throw ExceptionUtils.asRuntimeException(e);
    }
    if (paths.isEmpty()) {
      return null;
    }
    ReadOptions checked = ReadOptions.of(options);
    StructType columns = schema == null ? ArrayColumn.schema(checked) : schema;
    ArrayColumn.check(columns, checked);
    FileKind.refuseColumns(checked);
    new ReadWarnings().ofStores(TensorFileFormat.inAnyCase(options));
    return new StoreTable(session, List.copyOf(paths), options, columns);
  }

  /** Hadoop's globs fail on a name with a colon, so a plain path is not taken for one. */
  private static List<FileStatus> matches(Path given, Configuration conf) throws IOException {
    FileSystem system = given.getFileSystem(conf);
    Path path = system.makeQualified(given);
    if (SparkHadoopUtil.get().isGlobPath(path)) {
      return List.of(Objects.requireNonNullElse(system.globStatus(path), new FileStatus[0]));
    }
    try {
      return List.of(system.getFileStatus(path));
    } catch (FileNotFoundException e) {
      return List.of();
    }
  }

  private static List<String> patterns(CaseInsensitiveStringMap options) throws IOException {
    List<String> patterns =
        new ArrayList<>(
            List.of(
                new ObjectMapper().readValue(options.getOrDefault("paths", "[]"), String[].class)));
    if (options.containsKey("path")) {
      patterns.add(options.get("path"));
    }
    return patterns;
  }

  private static @Nullable StoreTable notAStore(List<Path> stores, Path path, String cause) {
    if (stores.isEmpty()) {
      return null;
    }
    throw new TensorException(cause).in(path.toString());
  }

  /**
   * Spark cannot tell that a store has changed, so no load may be answered from another's cache.
   */
  @Override
  public boolean equals(@Nullable Object other) {
    return this == other;
  }

  @Override
  public int hashCode() {
    return System.identityHashCode(this);
  }

  @Override
  public String name() {
    return "tensor " + paths.get(0) + (paths.size() > 1 ? " and more" : "");
  }

  @Override
  @SuppressWarnings("deprecation") // Spark 3.5 has no default for it.
  public StructType schema() {
    return dataSchema;
  }

  @Override
  public Set<TableCapability> capabilities() {
    return Set.of(TableCapability.BATCH_READ);
  }

  @Override
  public ScanBuilder newScanBuilder(CaseInsensitiveStringMap unused) {
    return new Builder();
  }

  private final class Builder extends Bases.ForScanBuilder {
    private RowFilter filter = RowFilter.And.ALL;

    Builder() {
      super(session, dataSchema);
    }

    @Override
    protected void consider(List<Expression> conditions) {
      filter = RowFilters.of(conditions, dataSchema);
    }

    @Override
    public Scan build() {
      return new StoreScan(StoreTable.this, requiredSchema(), filter);
    }
  }
}
