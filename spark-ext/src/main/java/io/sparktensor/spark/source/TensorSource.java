package io.sparktensor.spark.source;

import io.sparktensor.spark.shim.SparkVersion;
import java.util.Set;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.execution.datasources.FileFormat;
import org.apache.spark.sql.execution.datasources.v2.FileDataSourceV2;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.jspecify.annotations.Nullable;

/**
 * {@code format("tensor")}. A load of Zarr stores gets a table, which is planned from their
 * metadata. For other loads, and for writes, streams and catalog tables, Spark falls back on {@link
 * TensorFileFormat}.
 */
public final class TensorSource implements FileDataSourceV2 {
  private @Nullable Table table;

  /** A table that can do nothing makes Spark fall back. */
  private record Files() implements Table {
    @Override
    public String name() {
      return "tensor";
    }

    @Override
    @SuppressWarnings("deprecation") // Spark 3.5 has no default for it.
    public StructType schema() {
      return new StructType();
    }

    @Override
    public Set<TableCapability> capabilities() {
      return Set.of();
    }
  }

  @Override
  public String shortName() {
    return "tensor";
  }

  @Override
  public Class<? extends FileFormat> fallbackFileFormat() {
    return TensorFileFormat.class;
  }

  @Override
  public Table getTable(CaseInsensitiveStringMap options) {
    return tableOf(options, null);
  }

  @Override
  public Table getTable(CaseInsensitiveStringMap options, StructType schema) {
    return tableOf(options, schema);
  }

  private static Table tableOf(CaseInsensitiveStringMap options, @Nullable StructType schema) {
    SparkVersion.check();
    Table stores = StoreTable.of(options, schema);
    return stores == null ? new Files() : stores;
  }

  // These two are the trait's field, which Scala would have added.
  @Override
  public @Nullable Table org$apache$spark$sql$execution$datasources$v2$FileDataSourceV2$$t() {
    return table;
  }

  @Override
  public void org$apache$spark$sql$execution$datasources$v2$FileDataSourceV2$$t_$eq(Table value) {
    table = value;
  }
}
