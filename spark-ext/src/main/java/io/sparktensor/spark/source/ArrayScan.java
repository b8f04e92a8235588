package io.sparktensor.spark.source;

import io.sparktensor.spark.format.store.ArrayStore;
import io.sparktensor.spark.format.store.Blocks;
import io.sparktensor.spark.format.store.Box;
import io.sparktensor.spark.format.store.ChunkedArray;
import io.sparktensor.spark.format.store.TileFilter;
import io.sparktensor.spark.format.store.Tiling;
import java.io.IOException;

/** The tiles that a query wants of one array. The driver and every task find the same. */
record ArrayScan(ArrayStore.Entry entry, Tiling tiling, TileFilter filter, Box wanted) {
  /** So that the weights of a store's arrays can be added up. */
  private static final long MAX_WEIGHT = 1L << 42;

  static ArrayScan of(TensorFileScan scan, Store store, String name) throws IOException {
    ArrayStore.Entry entry = store.entry(name);
    Tiling tiling = store.tiling(entry.header());
    TileFilter filter = scan.rowFilter().of(name, tiling);
    return new ArrayScan(entry, tiling, filter, filter.bounds(tiling.tiles()));
  }

  /** Returns about the bytes that the wanted tiles have, and 0 only if there are no such tiles. */
  long weight() {
    return Math.min(MAX_WEIGHT, Math.max(wanted.count(), tiling.bytes(wanted)));
  }

  /** The caller closes the array. */
  ChunkedArray open() throws IOException {
    return entry.opener().open(tiling.tile());
  }

  Units units(TensorFileScan scan, ChunkedArray array) {
    long batchBytes = scan.settings().options().batchBytes();
    Blocks blocks = new Blocks(tiling, array, wanted, scan.tasks().leastBlockBytes(), batchBytes);
    boolean isShared =
        array.isSplittable()
            && 0 < blocks.count()
            && blocks.count() < 2L * scan.tasks().inOneProcess();
    return new Units(blocks, isShared ? blocks.get(0).batches() : 1);
  }

  /**
   * What tasks divide among them: whole blocks or, where those are too few and the tasks can share
   * unpacked chunks, parts of blocks.
   */
  record Units(Blocks blocks, long perBlock) {
    long count() {
      return blocks.count() * perBlock;
    }
  }
}
