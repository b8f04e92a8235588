package io.sparktensor.spark.sink;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.store.Box;
import io.sparktensor.spark.format.write.ZarrOutputArray;
import java.io.Serializable;
import java.util.Arrays;
import java.util.Iterator;
import java.util.stream.LongStream;

/** The chunks of one array, numbered in row-major order after those of the arrays before it. */
record ChunkGrid(ZarrOutputArray array, DType dtype, long first) implements Serializable {

  /** Returns the number after that of the last chunk. */
  long end() {
    try {
      return Math.addExact(first, Arrays.stream(array.grid()).reduce(1, Math::multiplyExact));
    } catch (ArithmeticException e) {
      throw new TensorException(
              "shape %s has 2^63 chunks or more".formatted(Arrays.toString(array.shape())), e)
          .in("array " + array.name());
    }
  }

  int chunkBytes() {
    return Arrays.stream(array.chunks()).reduce(dtype.bytes(), Math::multiplyExact);
  }

  /** Returns the origins of the chunks that a block with elements touches. */
  Iterator<long[]> touchedBy(Block block) {
    long[] start = block.origin();
    Box touched =
        Box.of(start.length, axis -> start[axis], axis -> start[axis] + block.shape()[axis])
            .cells(Arrays.stream(array.chunks()).asLongStream().toArray());
    return LongStream.range(0, touched.count())
        .mapToObj(number -> originOf(touched.place(number)))
        .iterator();
  }

  long number(long[] origin) {
    long[] place = new long[origin.length];
    Arrays.setAll(place, axis -> origin[axis] / array.chunks()[axis]);
    return first + all().number(place);
  }

  long[] origin(long number) {
    return originOf(all().place(number - first));
  }

  private Box all() {
    long[] grid = array.grid();
    return Box.of(grid.length, axis -> 0, axis -> grid[axis]);
  }

  private long[] originOf(long[] place) {
    long[] origin = new long[place.length];
    Arrays.setAll(origin, axis -> place[axis] * array.chunks()[axis]);
    return origin;
  }

  /** Returns the shape of as much of a chunk as lies inside the array. */
  int[] inside(long[] origin) {
    int[] shape = new int[origin.length];
    Arrays.setAll(shape, i -> (int) Math.min(array.chunks()[i], array.shape()[i] - origin[i]));
    return shape;
  }
}
