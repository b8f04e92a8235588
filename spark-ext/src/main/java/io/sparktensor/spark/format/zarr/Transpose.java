package io.sparktensor.spark.format.zarr;

import io.sparktensor.spark.format.codec.Codec;
import io.sparktensor.spark.format.store.Elements;
import io.sparktensor.spark.format.store.Elements.Layout;
import java.util.List;
import java.util.stream.LongStream;

/** Puts a chunk's axes back in the array's order. */
final class Transpose implements Codec {
  private final int[] shape;
  private final int width;
  private final int[] storedShape;
  private final int[] storedStrides;

  Transpose(Extension codec, int[] shape, int width) {
    List<Integer> order = order(codec, shape.length);
    this.shape = shape;
    this.width = width;
    this.storedShape = order.stream().mapToInt(axis -> shape[axis]).toArray();
    this.storedStrides = new int[shape.length];
    int[] strides = Elements.strides(storedShape, width);
    for (int axis = 0; axis < shape.length; axis++) {
      storedStrides[order.get(axis)] = strides[axis];
    }
  }

  /** Returns the axis that each stored axis was. */
  static List<Integer> order(Extension codec, int rank) {
    List<Long> order = Fields.lengths(codec.configuration(), "order");
    if (!order.stream().sorted().toList().equals(LongStream.range(0, rank).boxed().toList())) {
      throw Fields.wrong(codec.configuration(), "order", "an order of %s axes".formatted(rank));
    }
    return order.stream().map(Long::intValue).toList();
  }

  int[] storedShape() {
    return storedShape;
  }

  @Override
  public int decode(byte[] packed, int offset, int length, byte[] target) {
    Elements.copy(
        shape,
        width,
        new Layout(Elements.wrap(packed), offset, storedStrides),
        new Layout(Elements.wrap(target), 0, Elements.strides(shape, width)));
    return length;
  }
}
