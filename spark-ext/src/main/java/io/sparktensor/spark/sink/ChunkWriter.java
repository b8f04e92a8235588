package io.sparktensor.spark.sink;

import io.sparktensor.gpu.memory.Heap;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.store.Box;
import io.sparktensor.spark.format.store.Elements;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Iterator;
import java.util.Map;
import java.util.Objects;
import org.apache.commons.collections4.IteratorUtils;
import org.apache.commons.collections4.iterators.PeekingIterator;
import org.apache.spark.TaskContext;
import scala.Tuple2;

/**
 * Writes a task's chunks, one at a time. A chunk that one block covers is written at once. The
 * parts of any other are shuffled under the chunk's number, and joined.
 */
final class ChunkWriter {
  private final Map<String, ChunkGrid> grids;
  private final StoreFolder folder;
  private final boolean ofTiles;
  private final BitSet taken = new BitSet();
  private byte[] chunk = {};

  ChunkWriter(Map<String, ChunkGrid> grids, StoreFolder folder, boolean ofTiles) {
    this.grids = grids;
    this.folder = folder;
    this.ofTiles = ofTiles;
  }

  /**
   * Returns what is to be shuffled of a block. A chunk that has been written leaves a part without
   * elements, which shows if another block reaches into it.
   */
  Iterator<Tuple2<Long, byte[]>> split(Block given, boolean mayWrite) {
    ChunkGrid grid = gridOf(given);
    Block block =
        given.shape().length > grid.array().shape().length ? given.withoutRowAxis() : given;
    return IteratorUtils.transformedIterator(
        grid.touchedBy(block),
        origin -> new Tuple2<>(grid.number(origin), part(grid, block, origin, mayWrite).bytes()));
  }

  private Block part(ChunkGrid grid, Block block, long[] origin, boolean mayWrite) {
    int[] inside = grid.inside(origin);
    long[] start = new long[origin.length];
    int[] shape = new int[origin.length];
    for (int axis = 0; axis < origin.length; axis++) {
      start[axis] = Math.max(origin[axis], block.origin()[axis]);
      long end = Math.min(origin[axis] + inside[axis], block.origin()[axis] + block.shape()[axis]);
      shape[axis] = (int) (end - start[axis]);
    }
    int width = grid.dtype().bytes();
    if (mayWrite && Arrays.equals(shape, inside)) {
      Block target = begin(grid, origin);
      Elements.copy(shape, width, block.from(start, width), target.from(start, width));
      write(grid, origin);
      return Block.allocate(block.array(), start, shape, 0);
    }
    int bytes = Arrays.stream(shape).reduce(width, Math::multiplyExact);
    Block part = Block.allocate(block.array(), start, shape, bytes);
    Elements.copy(shape, width, block.from(start, width), part.from(start, width));
    return part;
  }

  /** Takes the parts in the order of their chunks. */
  void join(Iterator<Tuple2<Long, byte[]>> sorted) {
    PeekingIterator<Tuple2<Long, byte[]>> parts = new PeekingIterator<>(sorted);
    while (parts.hasNext()) {
      long number = parts.peek()._1();
      ChunkGrid grid = gridOf(Block.of(parts.peek()._2()));
      long[] origin = grid.origin(number);
      int width = grid.dtype().bytes();
      Block target = null;
      taken.clear();
      while (parts.hasNext() && parts.peek()._1() == number) {
        Block part = Block.of(parts.next()._2());
        take(grid, origin, part, part.origin().clone(), 0);
        if (part.hasElements()) {
          target = target == null ? begin(grid, origin) : target;
          long[] start = part.origin();
          Elements.copy(part.shape(), width, part.from(start, width), target.from(start, width));
        }
      }
      if (target != null) {
        write(grid, origin);
      }
    }
  }

  /** Marks a part's places as taken, from {@code axis} on, and refuses any that already is. */
  private void take(ChunkGrid grid, long[] origin, Block part, long[] place, int axis) {
    int[] chunks = grid.array().chunks();
    int run = 1;
    boolean isOneRun = true;
    for (int later = axis; later < chunks.length; later++) {
      run *= part.shape()[later];
      isOneRun &= later == axis || part.shape()[later] == chunks[later];
    }
    if (!isOneRun) {
      for (int step = 0; step < part.shape()[axis]; step++) {
        place[axis] = part.origin()[axis] + step;
        take(grid, origin, part, place, axis + 1);
      }
      place[axis] = part.origin()[axis];
      return;
    }
    int start = 0;
    for (int each = 0; each < chunks.length; each++) {
      start = start * chunks[each] + (int) (place[each] - origin[each]);
    }
    int clash = taken.get(start, start + run).nextSetBit(0);
    if (clash >= 0) {
      throw overlap(grid, origin, start + clash);
    }
    taken.set(start, start + run);
  }

  private TensorException overlap(ChunkGrid grid, long[] origin, int element) {
    int[] chunks = grid.array().chunks();
    long[] place =
        Box.of(origin.length, axis -> origin[axis], axis -> origin[axis] + chunks[axis])
            .place(element);
    return new TensorException(
            ofTiles
                ? "two tiles cover the place %s; tiles may neither overlap nor repeat"
                    .formatted(Arrays.toString(place))
                : "two rows have index %s; number them anew, or drop the column index to keep the rows' order"
                    .formatted(place.length == 0 ? 0 : place[0]))
        .in("array " + grid.array().name());
  }

  /** Returns the chunk, full of the fill value. Zarr stores one at an edge whole. */
  private Block begin(ChunkGrid grid, long[] origin) {
    if (chunk.length != grid.chunkBytes()) {
      chunk = Heap.allocate(grid.chunkBytes(), "a chunk of array " + grid.array().name());
    }
    Elements.fill(chunk, grid.array().fillElement(grid.dtype()));
    return new Block(grid.array().name(), origin, grid.array().chunks(), chunk, 0);
  }

  private void write(ChunkGrid grid, long[] origin) {
    try {
      byte[] packed = grid.array().pack(chunk);
      TaskContext.get().killTaskIfInterrupted();
      folder.put(grid.array().chunkKey(origin), packed);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private ChunkGrid gridOf(Block block) {
    return Objects.requireNonNull(grids.get(block.array()));
  }
}
