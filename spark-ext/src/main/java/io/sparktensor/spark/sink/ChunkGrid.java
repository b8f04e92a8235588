package io.sparktensor.spark.sink;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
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
    int[] chunks = array.chunks();
    long[] low = new long[chunks.length];
    long[] counts = new long[chunks.length];
    Arrays.setAll(low, i -> block.origin()[i] / chunks[i]);
    Arrays.setAll(counts, i -> (block.origin()[i] + block.shape()[i] - 1) / chunks[i] - low[i] + 1);
    return LongStream.range(0, Arrays.stream(counts).reduce(1, Math::multiplyExact))
        .mapToObj(number -> origin(number, low, counts))
        .iterator();
  }

  long number(long[] origin) {
    long[] grid = array.grid();
    long number = 0;
    for (int axis = 0; axis < grid.length; axis++) {
      number = number * grid[axis] + origin[axis] / array.chunks()[axis];
    }
    return first + number;
  }

  long[] origin(long number) {
    return origin(number - first, new long[array.chunks().length], array.grid());
  }

  private long[] origin(long number, long[] low, long[] counts) {
    long[] origin = new long[low.length];
    for (int axis = low.length - 1; axis >= 0; number /= counts[axis--]) {
      origin[axis] = (low[axis] + number % counts[axis]) * array.chunks()[axis];
    }
    return origin;
  }

  /** Returns the shape of as much of a chunk as lies inside the array. */
  int[] inside(long[] origin) {
    int[] shape = new int[origin.length];
    Arrays.setAll(shape, i -> (int) Math.min(array.chunks()[i], array.shape()[i] - origin[i]));
    return shape;
  }
}
