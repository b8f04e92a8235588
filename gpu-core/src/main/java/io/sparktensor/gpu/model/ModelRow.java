package io.sparktensor.gpu.model;

import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;

/** One row's tensors, in the order of a model's inputs. It borrows the columns. */
public record ModelRow(List<TensorColumn> columns, int row) {
  public List<TensorType> types() {
    return columns.stream().map(column -> column.type(row)).toList();
  }

  long bytes() {
    return columns.stream().mapToLong(column -> column.bytes(row)).sum();
  }

  ByteBuffer elements(int input) {
    return columns.get(input).elements(row);
  }

  boolean holdsSameAs(ModelRow other) {
    return IntStream.range(0, columns.size())
        .allMatch(input -> elements(input).equals(other.elements(input)));
  }

  /**
   * Returns one input of some rows of equal types: in place if they lie end to end, and else as a
   * copy that {@code scope} owns.
   */
  static ByteBuffer stack(List<ModelRow> rows, int input, HostMemory memory, Scope scope) {
    ModelRow first = rows.get(0);
    TensorColumn column = first.columns.get(input);
    int bytes = column.bytes(first.row);
    int total = new TensorType(DType.UINT8, Shape.of(rows.size(), bytes)).bytes();
    boolean inPlace =
        total > 0
            && IntStream.range(0, rows.size())
                .allMatch(
                    index -> {
                      TensorColumn own = rows.get(index).columns.get(input);
                      return own.data().equals(column.data())
                          && own.offset(rows.get(index).row)
                              == column.offset(first.row) + (long) index * bytes;
                    });
    if (inPlace) {
      return column.data().nioBuffer(column.offset(first.row), total);
    }
    ByteBuffer copy = scope.own(memory.allocate(total + 1L)).nioBuffer(0, total + 1);
    rows.forEach(row -> copy.put(row.elements(input)));
    return copy.flip();
  }
}
