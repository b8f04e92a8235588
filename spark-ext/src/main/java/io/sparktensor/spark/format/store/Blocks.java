package io.sparktensor.spark.format.store;

import io.sparktensor.gpu.batch.Batch;
import java.math.BigInteger;

/**
 * Groups an array's wanted tiles into blocks that share next to no chunks, so that tasks can read
 * them apart. A block's tiles are read in batches, each a box of them.
 */
public final class Blocks {
  /**
   * Where tiles and chunks do not end together, a block ends once it is this many chunks long. The
   * chunks at its end are then read for two blocks.
   */
  private static final int UNALIGNED_CHUNKS = 16;

  private final Tiling tiling;
  private final Box wanted;

  /** The shape of a block, in tiles. */
  private final long[] shape;

  private final Box blocks;
  private final long batchTiles;

  /**
   * Plans the blocks from shapes alone.
   *
   * @param leastBytes a block takes in its neighbours until it has about this many
   */
  public Blocks(Tiling tiling, ChunkedArray array, Box wanted, long leastBytes, long batchBytes) {
    long[] tile = tiling.tile();
    long[] chunk = array.chunkType().shape().toLongs();
    Box all = tiling.tiles();
    long[] aligned =
        Box.each(
            tile.length,
            axis ->
                Math.min(
                    Math.max(1, all.length(axis)),
                    array.isSplittable() ? alignedTiles(tile[axis], chunk[axis]) : Long.MAX_VALUE));
    long tileBytes = Math.max(1, tiling.tileBytes());
    long alignedBytes = tileBytes * Box.at(new long[tile.length]).times(aligned).count();
    long[] joined = leadingBox(all.cells(aligned), leastBytes / alignedBytes);
    this.tiling = tiling;
    this.wanted = wanted;
    this.shape = Box.each(tile.length, axis -> aligned[axis] * joined[axis]);
    this.blocks = wanted.cells(shape);
    this.batchTiles = Math.min(Batch.MAX_ROWS, batchBytes / tileBytes);
  }

  private static long alignedTiles(long tile, long chunk) {
    long exact = chunk / BigInteger.valueOf(tile).gcd(BigInteger.valueOf(chunk)).longValue();
    return Math.min(exact, Box.ceilDiv(UNALIGNED_CHUNKS * chunk, tile));
  }

  /** Returns the shape of the largest box that holds a grid's first places, and at least one. */
  private static long[] leadingBox(Box grid, long places) {
    long[] lengths = new long[grid.rank()];
    long room = places;
    for (int axis = grid.rank() - 1; axis >= 0; axis--) {
      lengths[axis] = Math.max(1, Math.min(room, grid.length(axis)));
      room /= Math.max(1, grid.length(axis));
    }
    return lengths;
  }

  public long count() {
    return wanted.count() == 0 ? 0 : blocks.count();
  }

  public Block get(long number) {
    Box tiles = wanted.cell(blocks.place(number), shape);
    return new Block(tiles, leadingBox(tiles, batchTiles));
  }

  /** Some tiles, and the grid of batches that starts at the first of them. */
  public final class Block {
    private final Box tiles;
    private final long[] batch;
    private final Box batches;

    private Block(Box tiles, long[] batch) {
      this.tiles = tiles;
      this.batch = batch;
      this.batches =
          Box.of(tiles.rank(), axis -> 0, axis -> Box.ceilDiv(tiles.length(axis), batch[axis]));
    }

    public long batches() {
      return batches.count();
    }

    /** Returns a batch's tiles. */
    public Box batch(long number) {
      return tilesAt(batches.place(number));
    }

    Box tilesAt(long[] place) {
      return Box.of(
              tiles.rank(),
              axis -> tiles.start(axis) + place[axis] * batch[axis],
              axis -> tiles.start(axis) + (place[axis] + 1) * batch[axis])
          .within(tiles);
    }

    Box elements() {
      return tiling.elements(tiles);
    }

    /** Returns the places of the batches that hold some of the block's elements. */
    Box batchesOf(Box elements) {
      Box holders = elements.cells(tiling.tile());
      return Box.of(
              tiles.rank(),
              axis -> holders.start(axis) - tiles.start(axis),
              axis -> holders.end(axis) - tiles.start(axis))
          .cells(batch);
    }

    long lastBatchOf(Box elements) {
      return batches.number(batchesOf(elements).last());
    }
  }
}
