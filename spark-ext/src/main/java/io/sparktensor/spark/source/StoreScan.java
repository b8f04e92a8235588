package io.sparktensor.spark.source;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.store.ChunkedArray;
import io.sparktensor.spark.shim.Scala;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.connector.read.Batch;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.execution.datasources.FileFormat;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.StructType;

/** Plans the tasks of a query of Zarr stores from their metadata. No chunk is listed. */
record StoreScan(StoreTable table, StructType readSchema, RowFilter filter) implements Scan, Batch {
  /** Beyond about this many, tasks grow instead. */
  private static final int MAX_TASKS = 100_000;

  private record Planned(String path, String name, long units, long bytes) {}

  @Override
  public String description() {
    return table.name();
  }

  @Override
  public Batch toBatch() {
    return this;
  }

  @Override
  public ColumnarSupportMode columnarSupportMode() {
    return ColumnarSupportMode.SUPPORTED;
  }

  private TensorFileScan scan() {
    Map<String, String> options = new HashMap<>(Scala.javaMap(table.options()));
    options.put(FileFormat.OPTION_RETURNING_BATCH(), "true");
    return TensorFileScan.of(
        table.session(),
        readSchema,
        table.dataSchema(),
        new StructType(),
        List.of(),
        filter,
        ReadOptions.of(Scala.map(options)),
        table.session().sessionState().newHadoopConfWithOptions(table.options()));
  }

  @Override
  public PartitionReaderFactory createReaderFactory() {
    return new StoreTask.Readers(scan());
  }

  @Override
  public InputPartition[] planInputPartitions() {
    TensorFileScan scan = scan();
    List<Planned> arrays = new ArrayList<>();
    for (Path path : table.paths()) {
      try (Store store = Store.ofFolder(path, scan.conf(), scan.options())) {
        for (String name : store.names(filter)) {
          try {
            arrays.add(plan(scan, store, name));
          } catch (TensorException e) {
            StoreSplit.skipOrThrow(scan, e.in(store.subject(name)));
          }
        }
      } catch (TensorException e) {
        StoreSplit.skipOrThrow(scan, e.in(path.toString()));
      } catch (IOException e) {
        throw ExceptionUtils.asRuntimeException(e);
      }
    }
    return tasks(arrays).toArray(InputPartition[]::new);
  }

  private static Planned plan(TensorFileScan scan, Store store, String name) throws IOException {
    if (scan.options().describe()) {
      return new Planned(store.path(), name, 1, 1);
    }
    ArrayScan wanted = ArrayScan.of(scan, store, name);
    try (ChunkedArray array = wanted.open()) {
      return new Planned(store.path(), name, wanted.units(scan, array).count(), wanted.weight());
    }
  }

  /** Large arrays are split, and small ones packed together, by the settings that files are. */
  private List<StoreTask> tasks(List<Planned> arrays) {
    SQLConf conf = table.session().sessionState().conf();
    long total = arrays.stream().map(Planned::bytes).reduce(0L, Math::addExact);
    int cores =
        conf.filesMinPartitionNum().isDefined()
            ? (Integer) conf.filesMinPartitionNum().get()
            : table.session().sparkContext().defaultParallelism();
    long perCore = total / cores + 1;
    long waves = (perCore - 1) / conf.filesMaxPartitionBytes() + 1;
    long taskBytes =
        Math.max(
            Math.max(total / MAX_TASKS, (perCore - 1) / waves + 1),
            Math.min(conf.filesOpenCostInBytes(), conf.filesMaxPartitionBytes()));

    List<StoreTask> tasks = new ArrayList<>();
    long room = 0;
    for (Planned array : arrays) {
      long count = Math.min(array.units, (array.bytes - 1) / taskBytes + 1);
      for (long number = 0; number < count; number++) {
        if (room < array.bytes / count
            || number > 0
            || !tasks.get(tasks.size() - 1).path().equals(array.path)) {
          tasks.add(new StoreTask(array.path, new ArrayList<>()));
          room = taskBytes;
        }
        room -= array.bytes / count;
        tasks
            .get(tasks.size() - 1)
            .parts()
            .add(new StoreSplit.Part(array.name, new Share(number, number + 1, count)));
      }
    }
    return tasks;
  }
}
