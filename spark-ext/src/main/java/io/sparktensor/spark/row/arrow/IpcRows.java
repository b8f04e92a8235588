package io.sparktensor.spark.row.arrow;

import io.sparktensor.gpu.batch.Batch;
import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.arrow.IpcFile;
import io.sparktensor.spark.format.arrow.IpcMessage;
import io.sparktensor.spark.format.arrow.LocatedTensors;
import io.sparktensor.spark.format.arrow.RecordBatch;
import io.sparktensor.spark.format.arrow.TensorCells;
import io.sparktensor.spark.row.TensorColumnVector;
import io.sparktensor.spark.row.TensorSchema;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.jspecify.annotations.Nullable;

/** The rows that fall to a range of a file's bytes, in batches that ignore the file's own. */
public final class IpcRows implements AutoCloseable {
  /** Keeps a vector below 2 GiB, whatever the setting. */
  private static final long MAX_BATCH_BYTES = 1 << 29;

  /** Bounds the headers and windows that one batch of rows keeps. */
  private static final int MAX_RECORD_BATCHES = 1 << 10;

  /**
   * What to read.
   *
   * @param name the file's name, for the errors of tensors that are read late
   * @param from the first byte of the range
   * @param to the byte after the range
   * @param eager whether to read tensors' values before they are asked for
   */
  public record Request(
      String name, StructType schema, long from, long to, long batchBytes, boolean eager) {}

  private final IpcFile file;
  private final Request request;
  private final HostMemory memory;
  private final List<ColumnReader> readers = new ArrayList<>();

  /** Record batches that have no more rows to give, but that the last vectors may yet read. */
  private final Scope spent = new Scope();

  private @Nullable RecordBatch current;
  private long next;
  private long end;

  /**
   * Reads nothing yet.
   *
   * @throws TensorException if a column of the file is not of the type requested
   */
  public IpcRows(IpcFile file, Request request, HostMemory memory) {
    this.file = file;
    this.request = request;
    this.memory = memory;
    for (StructField wanted : request.schema().fields()) {
      readers.add(reader(wanted));
    }
  }

  private ColumnReader reader(StructField wanted) {
    long batchBytes = Math.min(request.batchBytes(), MAX_BATCH_BYTES);
    Decoders decoders = new Decoders(file, memory);
    DataType type = wanted.dataType();
    int position = SqlTypes.find(file.fields(), wanted.name());
    Field field = position == SqlTypes.MISSING ? null : file.fields().get(position);
    if (field == null || field.getType() instanceof ArrowType.Null) {
      return new ValueReader(SqlTypes.MISSING, type, decoders, batchBytes);
    }
    DataType stored = SqlTypes.ofColumn(field);
    try {
      if (field.getDictionary() == null
          && TensorCells.isTensor(field)
          && TensorSchema.isPartOfTensor(type)) {
        return new TensorColumnReader(
            position, TensorCells.layout(field), batchBytes, rows -> present(rows, wanted));
      }
      if (SqlTypes.isReadable(field, type)) {
        return new ValueReader(position, type, decoders, batchBytes);
      }
    } catch (TensorException e) {
      throw naming(wanted, e);
    }
    throw new TensorException(
        "column '%s' is %s in this file, but %s in the schema; read such files apart"
            .formatted(wanted.name(), stored.catalogString(), type.catalogString()));
  }

  private ColumnVector present(LocatedTensors rows, StructField column) {
    StructType fields = (StructType) column.dataType();
    Supplier<TensorColumn> reader =
        () -> {
          try {
            return rows.read(memory);
          } catch (TensorException e) {
            throw naming(column, e).in(request.name());
          } catch (IOException e) {
            throw ExceptionUtils.asRuntimeException(e);
          }
        };
    return request.eager() && fields.getFieldIndex(TensorSchema.DATA).isDefined()
        ? new TensorColumnVector(reader.get(), fields)
        : TensorColumnVector.deferred(rows::type, rows.rows(), reader, fields);
  }

  /**
   * Gathers the next batch, for {@link #vectors} to hand over, and returns its rows: 0 at the end.
   * The vectors of the batch before must be closed.
   */
  public int advance() throws IOException {
    spent.close();
    int rows = 0;
    int recordBatches = 0;
    while (rows < Batch.MAX_ROWS) {
      if (next < end) {
        int count = append((int) Math.min(end - next, Batch.MAX_ROWS - rows));
        if (count == 0) {
          break;
        }
        rows += count;
        next += count;
      } else if ((rows > 0 && ++recordBatches == MAX_RECORD_BATCHES)
          || !nextRecordBatch(rows > 0)) {
        break;
      }
    }
    return rows;
  }

  private int append(int most) throws IOException {
    long count = most;
    int column = 0;
    try {
      for (; column < readers.size(); column++) {
        count = Math.min(count, readers.get(column).room(next));
      }
      for (column = 0; count > 0 && column < readers.size(); column++) {
        readers.get(column).append(next, (int) count);
      }
    } catch (TensorException e) {
      throw naming(request.schema().apply(column), e);
    }
    return (int) count;
  }

  private boolean nextRecordBatch(boolean isCurrentInUse) throws IOException {
    if (current != null) {
      spent.own(current);
      current = null;
    }
    if (!isCurrentInUse) {
      spent.close();
    }
    IpcMessage message = file.nextBatch(request.from(), request.to());
    if (message == null) {
      return false;
    }
    RecordBatch batch = RecordBatch.of(file, message);
    current = batch;
    next = batch.rowsBefore(request.from());
    end = batch.rowsBefore(request.to());
    for (int column = 0; next < end && column < readers.size(); column++) {
      try {
        readers.get(column).bind(batch);
      } catch (TensorException e) {
        throw naming(request.schema().apply(column), e);
      }
    }
    return true;
  }

  private static TensorException naming(StructField column, TensorException e) {
    return new TensorException("column '%s': %s".formatted(column.name(), e.getMessage()), e);
  }

  /** Returns the batch last gathered, once. The caller closes the vectors. */
  public List<ColumnVector> vectors() throws IOException {
    try (Scope scope = new Scope()) {
      List<ColumnVector> vectors = new ArrayList<>();
      for (ColumnReader reader : readers) {
        vectors.add(scope.own(reader.finish()));
      }
      scope.release();
      return vectors;
    }
  }

  @Override
  public void close() {
    try (spent) {
      if (current != null) {
        current.close();
      }
    }
  }
}
