package io.sparktensor.gpu.aggregate;

import io.sparktensor.gpu.memory.Heap;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.kernels.ops.Promotion;
import io.sparktensor.kernels.ops.WeakNumber;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Lays tensors end to end along a new axis 0, as {@code numpy.stack} does. */
public final class TensorStack {
  private TensorStack() {}

  /** {@code padValue}, if there is one, fills each axis of a shorter row at its end. */
  public static HeapTensor stack(List<HeapTensor> rows, @Nullable WeakNumber padValue) {
    Set<DType> dtypes = EnumSet.noneOf(DType.class);
    rows.forEach(row -> dtypes.add(row.type().dtype()));
    DType dtype = Promotion.common(dtypes);
    Shape entry = entryShape(rows, padValue != null);
    int[] lengths = new int[entry.rank() + 1];
    Arrays.setAll(lengths, axis -> axis == 0 ? rows.size() : entry.length(axis - 1));
    TensorType type = new TensorType(dtype, Shape.of(lengths));
    long fill = padValue == null ? 0 : padValue.literalFill(dtype);
    HeapTensor stack =
        fill == 0
            ? new HeapTensor(type, Heap.allocate(type.bytes(), "the result"))
            : HostElements.tensor(type, i -> fill);
    for (int row = 0; row < rows.size(); row++) {
      place(HostElements.widened(rows.get(row), dtype), entry, stack.data(), row * entry.size());
    }
    return stack;
  }

  private static Shape entryShape(List<HeapTensor> rows, boolean pads) {
    Shape first = rows.get(0).type().shape();
    int[] longest = first.toInts();
    for (HeapTensor row : rows) {
      Shape shape = row.type().shape();
      boolean sameRank = shape.rank() == first.rank();
      if (!sameRank || (!pads && !shape.equals(first))) {
        throw new TensorException(
            "a group has rows of shapes %s and %s; %s"
                .formatted(
                    first,
                    shape,
                    sameRank ? "pass pad_value to pad them" : "they need the same number of axes"));
      }
      Arrays.setAll(longest, axis -> Math.max(longest[axis], shape.length(axis)));
    }
    return Shape.of(longest);
  }

  /** Copies a row into the entry that starts at element {@code start}, a last axis at a time. */
  private static void place(HeapTensor row, Shape entry, byte[] stack, int start) {
    Shape shape = row.type().shape();
    int width = row.type().dtype().bytes();
    int run = shape.equals(entry) ? shape.size() : shape.length(shape.rank() - 1);
    for (int from = 0; from < shape.size(); from += run) {
      int to = start;
      int rest = from;
      int stride = 1;
      for (int axis = shape.rank() - 1; axis >= 0; axis--) {
        to += rest % shape.length(axis) * stride;
        rest /= shape.length(axis);
        stride *= entry.length(axis);
      }
      System.arraycopy(row.data(), from * width, stack, to * width, run * width);
    }
  }
}
