package io.sparktensor.gpu.batch;

import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.Parameter;
import io.sparktensor.kernels.ops.Draws;
import io.sparktensor.kernels.plan.ExprResolver;
import io.sparktensor.kernels.plan.Formula;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.arrow.vector.BaseIntVector;
import org.apache.arrow.vector.BitVector;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.FloatingPointVector;
import org.apache.arrow.vector.VarBinaryVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.complex.StructVector;
import org.apache.arrow.vector.types.Types.MinorType;

/** Gives the vectors of an Arrow batch, which it borrows, as the parameters that name them need. */
public final class ArrowBatch implements Batch {
  private static final Map<MinorType, DType> NUMBERS =
      Map.of(
          MinorType.BIT, DType.BOOL,
          MinorType.TINYINT, DType.INT8,
          MinorType.SMALLINT, DType.INT16,
          MinorType.INT, DType.INT32,
          MinorType.BIGINT, DType.INT64,
          MinorType.FLOAT4, DType.FLOAT32,
          MinorType.FLOAT8, DType.FLOAT64);

  private final VectorSchemaRoot root;
  private final HostMemory memory;
  private final List<BatchColumn> columns = new ArrayList<>();
  private final Map<List<Object>, Formula> inputs = new HashMap<>();

  public ArrowBatch(VectorSchemaRoot root, HostMemory memory) {
    this.root = root;
    this.memory = memory;
  }

  @Override
  public int rows() {
    return root.getRowCount();
  }

  @Override
  public List<BatchColumn> columns() {
    return columns;
  }

  /** Adds a column as an input, once for each kind of use. */
  public Formula input(String name, Parameter.Kind kind) {
    FieldVector vector = root.getVector(name);
    if (vector == null) {
      throw new TensorException("there is no column '" + name + "' in " + root.getSchema());
    }
    return inputs.computeIfAbsent(List.of(name, kind), any -> add(vector, kind));
  }

  private Formula add(FieldVector vector, Parameter.Kind kind) {
    int ordinal = columns.size();
    DType number = NUMBERS.get(vector.getMinorType());
    if (kind.isSetting()) {
      columns.add(values(vector, row -> ExprResolver.setting(vector.getObject(row))));
      return new Formula.ValueInput(ordinal);
    }
    if (kind == Parameter.Kind.TENSOR && vector instanceof StructVector tensors) {
      columns.add(ArrowInput.tensors(tensors, rows(), memory));
      return new Formula.TensorInput(ordinal);
    }
    if (kind == Parameter.Kind.BYTES && vector instanceof VarBinaryVector cells) {
      columns.add(ArrowInput.binary(cells, rows(), memory));
      return new Formula.TensorInput(ordinal);
    }
    boolean digested =
        kind == Parameter.Kind.KEY
            && (vector instanceof VarCharVector || vector instanceof VarBinaryVector);
    if (number == null && !digested) {
      throw new TensorException(
          "column "
              + vector.getField()
              + " cannot be used as "
              + kind.name().toLowerCase(Locale.ROOT));
    }
    columns.add(values(vector, row -> number(vector, row)));
    return new Formula.NumberInput(ordinal, number == null ? DType.INT64 : number);
  }

  private ObjectColumn values(FieldVector vector, IntFunction<Object> read) {
    ObjectColumn column = new ObjectColumn();
    IntStream.range(0, rows())
        .forEach(row -> column.append(vector.isNull(row) ? null : read.apply(row)));
    return column;
  }

  private static long number(FieldVector vector, int row) {
    if (vector instanceof BaseIntVector integers) {
      return integers.getValueAsLong(row);
    }
    if (vector instanceof FloatingPointVector floats) {
      return Double.doubleToRawLongBits(floats.getValueAsDouble(row));
    }
    if (vector instanceof BitVector flags) {
      return flags.get(row);
    }
    return Draws.digest(
        vector instanceof VarCharVector texts
            ? texts.get(row)
            : ((VarBinaryVector) vector).get(row));
  }
}
