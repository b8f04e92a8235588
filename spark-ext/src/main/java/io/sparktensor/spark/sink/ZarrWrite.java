package io.sparktensor.spark.sink;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.write.Compression;
import io.sparktensor.spark.format.write.ZarrCoordinate;
import io.sparktensor.spark.format.write.ZarrEncoding;
import io.sparktensor.spark.format.write.ZarrOutputArray;
import io.sparktensor.spark.row.ByteArrays;
import io.sparktensor.spark.row.TaskError;
import io.sparktensor.spark.row.Turns;
import io.sparktensor.spark.shim.Scala;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.apache.commons.io.IOUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.spark.Partitioner;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.expressions.XXH64;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.errors.QueryCompilationErrors;
import org.apache.spark.sql.execution.datasources.InsertIntoHadoopFsRelationCommand;
import scala.Tuple2;

/**
 * One write of a Zarr store, in two jobs. The first computes the rows, leaves them on the executors
 * as {@link Block}s, and tells the driver how far they reach. The second writes the chunks.
 */
public final class ZarrWrite {
  /** What a task that joins chunks gets at most, on average. */
  private static final long JOIN_BYTES = 64 << 20;

  private final Path path;
  private final SaveMode mode;
  private final Map<String, String> given;
  private final ZarrColumns columns;
  private final ZarrOptions options;
  private final Compression compression;

  public static boolean isZarr(InsertIntoHadoopFsRelationCommand write) {
    return WriteOptions.formatOf(Scala.javaMap(write.options())) == OutputFormat.ZARR;
  }

  /** Refuses a command that makes a table of a query. Spark's versions have different ones. */
  public static void refuseAsTable(LogicalPlan command) {
    List<Object> fields = Scala.list(command.productIterator().toList());
    for (Object field : fields) {
      if (field instanceof CatalogTable table
          && table.provider().exists("tensor"::equalsIgnoreCase)
          && fields.stream().anyMatch(LogicalPlan.class::isInstance)
          && WriteOptions.formatOf(Scala.javaMap(table.storage().properties()))
              == OutputFormat.ZARR) {
        throw notATable();
      }
    }
  }

  private static TensorException notATable() {
    return new TensorException("a Zarr store cannot be a table; write it with save(path)");
  }

  /** Checks all that is known before a job runs. */
  public ZarrWrite(InsertIntoHadoopFsRelationCommand write) {
    if (write.catalogTable().isDefined()) {
      throw notATable();
    }
    if (write.partitionColumns().nonEmpty()) {
      throw new TensorException(
          "a Zarr store has no partitions; drop partitionBy, and give each part its own array with a string column called name");
    }
    if (write.mode() == SaveMode.Append) {
      throw new TensorException(
          "a Zarr store cannot be appended to; use mode overwrite, or write another store");
    }
    // A path such as store/. keeps a last slash, and would be its own parent.
    path = new Path(write.outputPath().toString());
    mode = write.mode();
    given = Scala.javaMap(write.options());
    columns = ZarrColumns.of(DataTypeUtils.fromAttributes(write.outputColumns()));
    options = ZarrOptions.of(given);
    WriteOptions common = WriteOptions.of(given, "UTC");
    common.warnOfUnused(given.keySet());
    compression = common.compression();
    if (columns.path() >= 0) {
      WriteOptions.warnOnce("column path says where rows were read, and is not written to zarr");
    }
  }

  /** Asks for the rows only if the save mode lets it write. */
  public void run(SparkSession session, Supplier<JavaRDD<InternalRow>> rows) throws IOException {
    Configuration hadoop = session.sessionState().newHadoopConfWithOptions(Scala.map(given));
    boolean exists = path.getFileSystem(hadoop).exists(path);
    if (exists && mode == SaveMode.ErrorIfExists) {
      throw ExceptionUtils.asRuntimeException(
          QueryCompilationErrors.outputPathAlreadyExistsError(path));
    }
    if (exists && mode == SaveMode.Ignore) {
      return;
    }
    StoreFolder folder = new StoreFolder(hadoop, path, exists);
    JavaRDD<byte[]> blocks = ByteArrays.stored(blocks(rows.get(), columns));
    boolean written = false;
    try {
      write(blocks, folder);
      written = true;
    } finally {
      blocks.unpersist(false);
      if (!written) {
        IOUtils.closeQuietly(folder::discard);
      }
    }
    session.catalog().refreshByPath(path.toString());
  }

  private static JavaRDD<byte[]> blocks(JavaRDD<InternalRow> rows, ZarrColumns columns) {
    return rows.mapPartitions(own -> TaskError.aroundEach(() -> new BlockIterator(columns, own)));
  }

  private void write(JavaRDD<byte[]> blocks, StoreFolder folder) throws IOException {
    Map<String, Extent> extents = new TreeMap<>();
    List<Partition> partitions = new ArrayList<>();
    for (byte[] stored : blocks.filter(each -> !Block.isBlock(each)).collect()) {
      partitions.add(add(Extents.of(stored), extents));
    }
    Map<String, ZarrOutputArray> arrays =
        new ZarrLayout(columns, options, compression, extents).arrays();
    Map<String, byte[]> metadata = ZarrEncoding.metadata(arrays.values(), options.attributes());
    Map<String, ChunkGrid> grids = new HashMap<>();
    long chunks = 0;
    long bytes = 0;
    for (ZarrOutputArray array : arrays.values()) {
      Extent extent = extents.get(array.name());
      if (extent != null) {
        ChunkGrid grid = new ChunkGrid(array, extent.first().dtype(), chunks);
        grids.put(array.name(), grid);
        chunks = grid.end();
        bytes += extent.bytes();
      }
    }
    long tasks =
        Math.min(chunks, Math.max(blocks.context().defaultParallelism(), bytes / JOIN_BYTES));
    if (tasks > 0) {
      new ChunkJob(grids, partitions, folder, columns.hasTiles()).run(blocks, (int) tasks);
    }
    for (ZarrOutputArray array : arrays.values()) {
      ZarrCoordinate values = options.coordinates().get(array.name());
      if (values != null && values.shape().size() > 0) {
        folder.put(array.chunkKey(new long[array.shape().length]), array.pack(values.chunk()));
      }
    }
    byte[] root = Objects.requireNonNull(metadata.remove(ZarrEncoding.METADATA));
    for (Map.Entry<String, byte[]> file : metadata.entrySet()) {
      folder.put(file.getKey(), file.getValue());
    }
    folder.commit(root);
  }

  /** Adds a partition's extents to those of the partitions before it. */
  private Partition add(Extents partition, Map<String, Extent> extents) {
    Map<String, Long> rowsBefore = new HashMap<>();
    partition
        .arrays()
        .forEach(
            (name, extent) -> {
              Extent earlier = extents.putIfAbsent(name, extent);
              if (earlier == null) {
                return;
              }
              if (columns.goesByOrder()) {
                rowsBefore.put(name, earlier.rows());
              }
              try {
                earlier.add(extent, columns.goesByOrder());
              } catch (TensorException e) {
                throw e.in("array " + name);
              }
            });
    Extents.checkCount(extents.size());
    return new Partition(rowsBefore, partition.attempt(), partition.digest());
  }

  /** For the plan, which must not show options: they may hold keys. */
  @Override
  public String toString() {
    return path + ", " + mode;
  }

  private record Partition(Map<String, Long> rowsBefore, long attempt, long digest)
      implements Serializable {}

  private record ChunkJob(
      Map<String, ChunkGrid> grids, List<Partition> partitions, StoreFolder folder, boolean ofTiles)
      implements Serializable {

    void run(JavaRDD<byte[]> blocks, int tasks) {
      ByteArrays.toShuffle(
              JavaPairRDD.fromJavaRDD(blocks.mapPartitionsWithIndex(this::split, false)))
          .repartitionAndSortWithinPartitions(new ByChunk(tasks))
          .foreachPartition(this::join);
    }

    private Iterator<Tuple2<Long, byte[]>> split(int number, Iterator<byte[]> stored) {
      Partition partition = partitions.get(number);
      ChunkWriter writer = new ChunkWriter(grids, folder, ofTiles);
      return TaskError.aroundEach(
          () -> Turns.of(stored, () -> parts(stored.next(), partition, writer)));
    }

    private Iterator<Tuple2<Long, byte[]>> parts(
        byte[] stored, Partition partition, ChunkWriter writer) {
      if (!Block.isBlock(stored)) {
        requireSame(Extents.of(stored).digest() == partition.digest());
        return Collections.emptyIterator();
      }
      Block block = Block.of(stored);
      requireSame(grids.containsKey(block.array()));
      Long before = partition.rowsBefore().get(block.array());
      // Another attempt's rows may differ, which shows only at their end. Until then none is
      // written.
      boolean isKnown = block.attempt() == partition.attempt();
      return block.hasElements()
          ? writer.split(before == null ? block : block.movedBy(before), isKnown)
          : Collections.emptyIterator();
    }

    private void join(Iterator<Tuple2<Long, byte[]>> parts) {
      try {
        new ChunkWriter(grids, folder, ofTiles).join(parts);
      } catch (TensorException e) {
        throw new TaskError(e);
      }
    }

    private static void requireSame(boolean same) {
      if (!same) {
        throw new TensorException(
            "an executor lost its rows, and the query gave other rows when they were computed again; run the write again, or checkpoint the DataFrame first");
      }
    }
  }

  /** By a hash, because the chunks that need joining may be every n-th. */
  private static final class ByChunk extends Partitioner {
    private static final long serialVersionUID = 1L;

    private final int partitions;

    ByChunk(int partitions) {
      this.partitions = partitions;
    }

    @Override
    public int numPartitions() {
      return partitions;
    }

    @Override
    public int getPartition(Object chunk) {
      return Math.floorMod(XXH64.hashLong((Long) chunk, 0), partitions);
    }
  }
}
