package io.sparktensor.spark.results;

import io.sparktensor.kernels.DType;
import io.sparktensor.spark.results.reference.Element;
import io.sparktensor.spark.results.reference.NaiveTensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * The random choices of one step of a chain for one row. They differ in how many rows share them,
 * because one query must serve all rows, and each family of rows costs a program.
 *
 * @param formSeed the same for all rows: which arguments are given, and their SQL types
 * @param family the same for rows of one dtype and rank: axes, modes and dtypes
 * @param sizes the row's own, unless the family is uniform: shapes, widths and bounds
 * @param data always the row's own: elements and keys
 */
record Dice(long formSeed, SplittableRandom family, SplittableRandom sizes, SplittableRandom data) {
  private static final double[] SPECIAL_FLOATS = {
    Double.NaN,
    Double.POSITIVE_INFINITY,
    Double.NEGATIVE_INFINITY,
    0.0,
    -0.0,
    65504,
    3e9,
    -1e19,
    1e-7,
    1e-40,
    0.5,
    255.5,
    -128.5
  };

  /** One of {@code choices}, fixed by the label for all rows. */
  int form(String label, int choices) {
    return new SplittableRandom(formSeed + label.hashCode()).nextInt(choices);
  }

  boolean gives(String parameter) {
    return form(parameter, 2) == 0;
  }

  <T> T oneOf(List<T> choices) {
    return choices.get(family.nextInt(choices.size()));
  }

  DType dtype() {
    return oneOf(List.of(DType.values()));
  }

  /** From {@code low} to {@code high}, both included. */
  int size(int low, int high) {
    return sizes.nextInt(low, high + 1);
  }

  /** A shape of at most a few hundred elements, now and then of none. */
  int[] shape(int rank) {
    int largest = rank <= 1 ? 70 : rank == 2 ? 18 : rank <= 4 ? 5 : rank <= 6 ? 3 : 2;
    int[] shape = IntStream.range(0, rank).map(axis -> size(1, largest)).toArray();
    if (rank > 0 && size(0, 7) == 0) {
      shape[size(0, rank - 1)] = 0;
    }
    return shape;
  }

  /** A shape of rank 1 to 8 with this many elements. */
  int[] factors(int count) {
    int[] shape = new int[family.nextInt(1, family.nextBoolean() ? 4 : 9)];
    Arrays.fill(shape, 1);
    shape[size(0, shape.length - 1)] = Math.min(count, 1);
    int rest = count;
    for (int factor = 2; rest > 1; factor++) {
      for (; rest % factor == 0; rest /= factor) {
        shape[size(0, shape.length - 1)] *= factor;
      }
    }
    return shape;
  }

  /** A shape that broadcasts with this one, and has at most one axis more. */
  int[] broadcastable(int[] shape) {
    int rank = family.nextInt(Math.min(shape.length + 1, 8) + 1);
    return IntStream.range(shape.length - rank, shape.length)
        .map(k -> k < 0 || shape[k] == 1 ? size(1, 2) : shape[k])
        .map(size -> size(0, 3) == 0 ? 1 : size)
        .toArray();
  }

  /** One axis, counted from either end; for rank 0, which has none, a wrong one. */
  int axis(int rank) {
    return rank == 0 ? 1 : family.nextInt(-rank, rank);
  }

  /** Distinct axes in any order, counted from either end. */
  int[] axes(int rank, int count) {
    List<Integer> all = new ArrayList<>(IntStream.range(0, rank).boxed().toList());
    Collections.shuffle(all, new Random(family.nextLong()));
    return all.stream().limit(count).mapToInt(k -> family.nextBoolean() ? k : k - rank).toArray();
  }

  /** How many axes to work on: usually one to three, seldom none. */
  int axisCount(int rank) {
    return rank == 0 || family.nextInt(12) == 0 ? 0 : family.nextInt(1, Math.min(rank, 3) + 1);
  }

  /** Mostly ordinary elements with ties among them; in a third of the tensors, extremes too. */
  NaiveTensor tensor(DType dtype, int[] shape) {
    boolean wild = data.nextInt(3) == 0;
    return new NaiveTensor(
        dtype, shape, index -> wild && data.nextInt(4) == 0 ? extreme(dtype) : ordinary(dtype));
  }

  private Element ordinary(DType dtype) {
    if (dtype.isFloat()) {
      return Element.nearest(dtype, data.nextBoolean() ? data.nextGaussian() : data.nextInt(-3, 4));
    }
    int low = dtype.isSignedInteger() ? -9 : 0;
    return Element.ofBits(dtype, data.nextInt(low, dtype == DType.BOOL ? 2 : 10));
  }

  private Element extreme(DType dtype) {
    if (dtype.isFloat()) {
      int choice = data.nextBoolean() ? 0 : data.nextInt(SPECIAL_FLOATS.length);
      return Element.nearest(dtype, SPECIAL_FLOATS[choice]);
    }
    long topBit = 1L << (8 * dtype.bytes() - 1);
    long[] extremes = {topBit, topBit - 1, -1, data.nextLong()};
    return Element.ofBits(dtype, dtype == DType.BOOL ? 1 : extremes[data.nextInt(extremes.length)]);
  }
}
