package io.sparktensor.spark.row.output;

import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.Declaration;
import io.sparktensor.spark.row.input.SqlNumbers;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.DataType;

/** Writes what a call computed, whatever its kind of result. Its errors name the function. */
public final class CallWriter {
  private final String function;
  private final boolean lenient;
  private final StructWriter tensors = new StructWriter();
  private final ResultWriter writer;

  /** A {@code lenient} writer leaves the field NULL where another would refuse the row. */
  public CallWriter(String function, Declaration.Result result, DataType type, boolean lenient) {
    this.function = function;
    this.lenient = lenient;
    this.writer =
        switch (result) {
          case TENSOR -> tensors;
          case ARRAY -> new ArrayWriter(SqlNumbers.dtype(SqlNumbers.element(type)));
          case BYTES -> ValueWriters::writeBytes;
          case ITEM -> ValueWriters.ofItems(SqlNumbers.dtype(type));
          case STRING -> ValueWriters::writeText;
          case UNSTACKED -> new UnstackedWriter();
          case INDICES -> new IndicesWriter();
          case TOP -> new TopWriter();
          case TILES -> new TilesWriter();
        };
  }

  public String function() {
    return function;
  }

  /** Sets a field that is NULL, unless a part is NULL in this row. */
  public void write(List<TensorColumn> parts, int row, OutputRow output, int field) {
    for (int part = 0; part < parts.size(); part++) {
      if (parts.get(part).isNull(row)) {
        return;
      }
    }
    int size = output.size();
    try {
      writer.write(parts, row, output, field);
    } catch (TensorException e) {
      if (!lenient) {
        throw e.in(function);
      }
      output.withdraw(field, size);
    }
  }

  /**
   * Writes a tensor as a row's last field, and returns the row. To spare a copy, the row may be
   * built in the column's own memory, over its earlier rows, so the caller must have no more use
   * for those.
   */
  public UnsafeRow finish(List<TensorColumn> parts, int row, OutputRow output, int field) {
    TensorColumn column = parts.get(0);
    UnsafeRow inPlace =
        column.isNull(row) ? null : tensors.finishInPlace(column, row, output, field);
    if (inPlace != null) {
      return inPlace;
    }
    write(parts, row, output, field);
    return output.row();
  }
}
