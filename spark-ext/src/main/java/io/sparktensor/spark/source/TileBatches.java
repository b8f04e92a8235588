package io.sparktensor.spark.source;

import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.batch.TensorColumnBuilder;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.store.Blocks;
import io.sparktensor.spark.format.store.ChunkedArray;
import io.sparktensor.spark.format.store.TileList;
import io.sparktensor.spark.format.store.TileReader;
import java.io.IOException;
import java.util.List;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.execution.vectorized.OnHeapColumnVector;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.jspecify.annotations.Nullable;

/** The batches of a task's share of one array in a store. */
final class TileBatches implements SplitReader {
  private final TensorFileScan scan;
  private final Store store;
  private final String name;
  private final ArrayScan wanted;
  private final Scope owned = new Scope();
  private final ChunkedArray array;
  private final TileReader reader;
  private final ArrayScan.Units units;
  private final Share share;

  private long nextBlock;
  private TileReader.@Nullable BlockReader block;
  private long nextBatch;
  private long endBatch;
  private boolean readData;

  /** Borrows {@code store}. */
  TileBatches(TensorFileScan scan, Store store, StoreSplit.Part part) throws IOException {
    this.scan = scan;
    this.store = store;
    this.name = part.name();
    this.wanted = ArrayScan.of(scan, store, name);
    try (Scope opening = new Scope()) {
      this.array = opening.own(wanted.open());
      this.units = wanted.units(scan, array);
      opening.release();
    }
    owned.own(array);
    this.reader = owned.own(new TileReader(array, wanted.tiling(), ArrayVectors::localFolder));
    this.share = part.share().of(units.count());
    this.nextBlock = share.start() / units.perBlock();
  }

  @Override
  public @Nullable Vectors next() throws IOException {
    while (nextBatch < endBatch || nextBlock * units.perBlock() < share.end()) {
      TaskFile.checkNotKilled();
      if (block == null || nextBatch == endBatch) {
        openBlock(nextBlock++);
        continue;
      }
      TileReader.BlockReader from = block;
      long batch = nextBatch++;
      TileList tiles = new TileList(wanted.tiling(), from.tiles(batch), wanted.filter());
      if (tiles.size() > 0) {
        return scan.vectors(
            store.path(),
            name,
            tiles.size(),
            (column, type) ->
                switch (column) {
                  case INDEX -> TensorFileScan.indices(tiles.size(), tiles::index);
                  case ORIGIN -> origins(tiles, type);
                  default ->
                      scan.tensors(
                              tiles.size(),
                              tiles::type,
                              () -> read(from, batch, tiles),
                              (StructType) type)
                          .from(store.subject(name), tiles::index);
                });
      }
    }
    // A checksum covers the whole array, so one task checks it, and only if all of it is wanted.
    if (readData
        && share.start() == 0
        && scan.options().verifyChecksum()
        && !wanted.filter().mayBe(false, wanted.tiling().tiles())) {
      array.verify();
    }
    return null;
  }

  private void openBlock(long number) throws IOException {
    Blocks.Block opened = units.blocks().get(number);
    Share batches = share.within(number * units.perBlock(), units.perBlock()).of(opened.batches());
    nextBatch = batches.start();
    endBatch = batches.end();
    boolean isWhole = endBatch - nextBatch == batches.whole();
    block = reader.open(opened, isWhole ? null : sharedKey(number));
  }

  /** A query that runs again reads the store again. */
  private Object sharedKey(long number) {
    TaskContext task = TaskContext.get();
    return List.of(
        scan.tasks().scan(), task == null ? -1 : task.stageId(), store.path(), name, number);
  }

  private ColumnVector origins(TileList tiles, DataType type) {
    OnHeapColumnVector vector = new OnHeapColumnVector(tiles.size(), type);
    for (int row = 0; row < tiles.size(); row++) {
      long[] origin = tiles.origin(row);
      vector.appendArray(origin.length);
      vector.arrayData().appendLongs(origin.length, origin, 0);
    }
    return vector;
  }

  /** The caller closes the column. */
  private TensorColumn read(TileReader.BlockReader from, long batch, TileList tiles) {
    try (TensorColumnBuilder builder =
        new TensorColumnBuilder(scan.settings().context().memory(), tiles.bytes())) {
      from.read(batch, tiles, builder.appendMany(tiles::type, tiles.size(), tiles.bytes()));
      readData = true;
      return builder.build();
    } catch (TensorException e) {
      throw e.in(store.subject(name));
    } catch (IOException e) {
      throw ExceptionUtils.asRuntimeException(e);
    }
  }

  @Override
  public void close() {
    owned.close();
  }
}
