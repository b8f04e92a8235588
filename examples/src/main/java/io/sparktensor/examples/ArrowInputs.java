package io.sparktensor.examples;

import io.sparktensor.kernels.DType;
import java.nio.charset.StandardCharsets;
import java.util.function.IntFunction;
import org.apache.arrow.vector.IntVector;
import org.apache.arrow.vector.VarBinaryVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.complex.ListVector;
import org.apache.arrow.vector.complex.StructVector;

/** Fills the tensor columns that the benchmarks give an {@code Engine}. */
final class ArrowInputs {
  private ArrowInputs() {}

  /** Writes rows of one dtype and shape. {@code elements} gives each row's bytes. */
  static void fill(
      StructVector tensors, DType dtype, int[] shape, int rows, IntFunction<byte[]> elements) {
    ListVector shapes = (ListVector) tensors.getChild("shape");
    IntVector lengths = (IntVector) shapes.getDataVector();
    VarBinaryVector data = (VarBinaryVector) tensors.getChild("data");
    byte[] name = dtype.toString().getBytes(StandardCharsets.UTF_8);
    data.allocateNew((long) elements.apply(0).length * rows, rows);
    for (int row = 0; row < rows; row++) {
      tensors.setIndexDefined(row);
      ((VarCharVector) tensors.getChild("dtype")).setSafe(row, name);
      int start = shapes.startNewValue(row);
      for (int axis = 0; axis < shape.length; axis++) {
        lengths.setSafe(start + axis, shape[axis]);
      }
      shapes.endValue(row, shape.length);
      data.setSafe(row, elements.apply(row));
    }
  }
}
