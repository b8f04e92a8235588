package io.sparktensor.spark.exec;

import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.spark.row.TensorColumnVector;
import io.sparktensor.spark.row.input.SqlNumbers;
import java.util.Arrays;
import java.util.Iterator;
import java.util.NoSuchElementException;
import org.apache.spark.sql.execution.RowToColumnConverter;
import org.apache.spark.sql.execution.vectorized.OnHeapColumnVector;
import org.apache.spark.sql.execution.vectorized.WritableColumnVector;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.TimestampNTZType;
import org.apache.spark.sql.types.TimestampType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** Gives a partition's results as columnar batches, whose tensors stay in their Arrow buffers. */
final class ColumnarOutput implements Iterator<ColumnarBatch> {
  private final PartitionRun run;
  private final StructType schema;
  private final RowToColumnConverter converter;

  /** Owns the batch last given, since a consumer may or may not close it. */
  private final Scope given;

  ColumnarOutput(PartitionRun run) {
    this.run = run;
    StructType fields = new StructType();
    for (DataType type : run.types()) {
      fields = fields.add("column" + fields.size(), type.asNullable());
    }
    schema = fields;
    converter = new RowToColumnConverter(schema);
    given = run.own(new Scope());
  }

  /**
   * Tells whether {@link RowToColumnConverter} takes this type. Of strings, it takes none with a
   * collation or a length.
   */
  static boolean supports(DataType type) {
    if (type instanceof StructType struct) {
      return Arrays.stream(struct.fields()).allMatch(field -> supports(field.dataType()));
    }
    if (type instanceof ArrayType array) {
      return supports(array.elementType());
    }
    return SqlNumbers.isNumber(type)
        || type.equals(DataTypes.StringType)
        || type instanceof BinaryType
        || type instanceof DateType
        || type instanceof TimestampType
        || type instanceof TimestampNTZType;
  }

  @Override
  public boolean hasNext() {
    return run.hasNext();
  }

  @Override
  public ColumnarBatch next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    given.close();
    // The consumer sees one input_file_name() for a whole batch.
    int from = run.position();
    int count = run.rowsOfOneFile();
    WritableColumnVector[] converted = OnHeapColumnVector.allocateColumns(count, schema);
    for (int row = 0; row < count; row++) {
      converter.convert(run.nextWithoutTensors(), converted);
    }
    ColumnVector[] vectors = Arrays.copyOf(converted, converted.length, ColumnVector[].class);
    for (PartitionRun.PieceColumn tensors : run.tensors()) {
      TensorColumn rows = tensors.column().slice(tensors.from() + from, count);
      vectors[tensors.field()] =
          given.own(TensorColumnVector.ofResults(rows, tensors.writer().function()));
    }
    return new ColumnarBatch(vectors, count);
  }
}
