package io.sparktensor.gpu.batch;

import java.util.Arrays;
import java.util.BitSet;

/** A number for each row: an integer, 0 or 1 for a boolean, or a double's raw bits. */
public final class NumberColumn implements BatchColumn {
  private long[] numbers = new long[16];
  private BitSet nulls = new BitSet();
  private int first;
  private int rows;

  public void append(long bits) {
    if (rows == numbers.length) {
      numbers = Arrays.copyOf(numbers, rows * 2);
    }
    numbers[rows++] = bits;
  }

  public void appendNull() {
    nulls.set(rows);
    append(0);
  }

  @Override
  public NumberColumn slice(int from, int rows) {
    NumberColumn slice = new NumberColumn();
    slice.numbers = numbers;
    slice.nulls = nulls;
    slice.first = first + from;
    return slice;
  }

  public long number(int row) {
    return numbers[first + row];
  }

  @Override
  public boolean isNull(int row) {
    return nulls.get(first + row);
  }
}
