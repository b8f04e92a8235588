package io.sparktensor.spark.sink;

import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.format.write.Compression;
import io.sparktensor.spark.format.write.NpzEncoding;
import io.sparktensor.spark.format.write.OutputArray;
import io.sparktensor.spark.format.write.SafetensorsEncoding;
import io.sparktensor.spark.row.TensorSchema;
import io.sparktensor.spark.row.input.SqlNumbers;
import io.sparktensor.spark.row.input.StructReader;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.Platform;
import org.jspecify.annotations.Nullable;

/** The rows of an npy, npz or safetensors file: each column is stacked into one array. */
final class ArrayContent implements FileContent {
  private final StructType schema;
  private final OutputFile file;
  private final OutputFormat format;
  private final Compression compression;
  private final List<StackedColumn> columns = new ArrayList<>();
  private ByteBuffer cell = ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
  private long rows;

  /** {@code tensors} is null for a column of numbers, whose type is seen from the start. */
  private record StackedColumn(
      String name, @Nullable StructReader tensors, SeenTypes types, Spill spill) {}

  ArrayContent(WriteOptions options, StructType schema, OutputFile file, Scope spills) {
    this.file = file;
    this.schema = schema;
    this.format = options.format();
    this.compression = options.compression();
    for (int ordinal = 0; ordinal < schema.size(); ordinal++) {
      DataType type = schema.apply(ordinal).dataType();
      SeenTypes types = new SeenTypes(format);
      StructReader tensors = null;
      if (TensorSchema.isReadable(type)) {
        tensors = new StructReader((StructType) schema.apply(ordinal).dataType());
      } else {
        types.add(new TensorType(SqlNumbers.dtype(type), Shape.SCALAR));
      }
      columns.add(
          new StackedColumn(schema.apply(ordinal).name(), tensors, types, spills.own(new Spill())));
    }
  }

  @Override
  public void add(InternalRow row) throws IOException {
    for (int ordinal = 0; ordinal < columns.size(); ordinal++) {
      StackedColumn column = columns.get(ordinal);
      try {
        int bytes = fillCell(row, ordinal, column);
        column.spill().output().write(cell.array(), 0, bytes);
      } catch (TensorException e) {
        throw e.in("column " + column.name());
      }
    }
    rows++;
  }

  private int fillCell(InternalRow row, int ordinal, StackedColumn column) {
    StructReader tensors = column.tensors();
    if (tensors == null) {
      if (row.isNullAt(ordinal)) {
        throw cannotHoldNull();
      }
      DType dtype = column.types().first().dtype();
      cell.putLong(
          0,
          dtype == DType.FLOAT32
              ? Float.floatToRawIntBits(row.getFloat(ordinal))
              : SqlNumbers.bits(row, ordinal, schema.apply(ordinal).dataType()));
      return dtype.bytes();
    }
    TensorType type = tensors.read(row, ordinal);
    if (type == null) {
      throw cannotHoldNull();
    }
    column.types().add(type);
    if (type.bytes() > cell.capacity()) {
      cell = ByteBuffer.allocate(type.bytes()).order(ByteOrder.LITTLE_ENDIAN);
    }
    tensors.copyTo(cell.array(), Platform.BYTE_ARRAY_OFFSET);
    return type.bytes();
  }

  private TensorException cannotHoldNull() {
    return new TensorException(
        format + " cannot hold NULL; filter those rows out, use coalesce, or use format arrow");
  }

  @Override
  public void finish() throws IOException {
    OutputStream output = file.output();
    List<OutputArray> arrays = new ArrayList<>();
    for (StackedColumn column : columns) {
      arrays.add(
          new OutputArray(column.name(), rows, column.types().first(), column.spill()::copyTo));
    }
    switch (format) {
      case NPY -> arrays.get(0).writeNpy(output);
      case NPZ -> NpzEncoding.write(arrays, compression, output);
      case SAFETENSORS -> SafetensorsEncoding.write(arrays, output);
      default -> throw new IllegalStateException(format + " holds rows, not arrays");
    }
  }
}
