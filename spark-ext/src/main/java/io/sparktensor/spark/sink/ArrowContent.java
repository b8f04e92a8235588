package io.sparktensor.spark.sink;

import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.row.TensorSchema;
import io.sparktensor.spark.row.input.StructReader;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * The rows of an Arrow file. Only the last row settles whether a tensor column has a fixed or a
 * variable shape, and the schema comes first. So the first rows are held in memory, and if their
 * shapes agree the file is streamed as if all will. Otherwise the rows are spilled, with any that
 * were streamed already, and encoded at the end.
 */
final class ArrowContent implements FileContent {
  /** About what a held row's objects take beside its bytes. */
  private static final int ROW_OVERHEAD_BYTES = 64;

  private final StructType schema;
  private final WriteOptions options;
  private final OutputFile file;
  private final Scope spills;
  private final List<PendingColumn> tensorColumns = new ArrayList<>();
  private final List<UnsafeRow> held = new ArrayList<>();

  /** Owns the permit to stream and the memory of {@link #batches}. */
  private final Scope scope = new Scope();

  private long heldBytes;
  private @Nullable ArrowBatches batches;
  private @Nullable SpilledRows spilled;
  private @Nullable UnsafeProjection toUnsafe;

  /** A tensor column. */
  record PendingColumn(String name, int ordinal, StructReader tensors, SeenTypes types) {
    @Nullable TensorType read(InternalRow row) {
      return tensors.read(row, ordinal);
    }
  }

  /** Borrows {@code file} and {@code spills}. Without one of the permits, every row is spilled. */
  ArrowContent(
      StructType schema, WriteOptions options, OutputFile file, Scope spills, Semaphore permits) {
    this.schema = schema;
    this.options = options;
    this.file = file;
    this.spills = spills;
    for (int ordinal = 0; ordinal < schema.size(); ordinal++) {
      if (TensorSchema.isReadable(schema.apply(ordinal).dataType())) {
        tensorColumns.add(
            new PendingColumn(
                schema.apply(ordinal).name(),
                ordinal,
                new StructReader((StructType) schema.apply(ordinal).dataType()),
                new SeenTypes(OutputFormat.ARROW)));
      }
    }
    if (file.canBeReadBack() && ArrowReadBack.isExact(schema) && permits.tryAcquire()) {
      scope.<AutoCloseable>own(permits::release);
    } else {
      spilled = new SpilledRows(schema.size(), spills.own(new Spill()));
    }
  }

  @Override
  public void add(InternalRow given) throws IOException {
    UnsafeRow row = unsafe(given);
    boolean streamable = check(row);
    if (spilled != null) {
      spilled.add(row);
    } else if (!streamable) {
      startSpilling().add(row);
    } else if (batches != null) {
      batches.add(row);
    } else if (heldBytes + row.getSizeInBytes() <= ArrowBatches.BATCH_BYTES) {
      held.add(row.copy());
      heldBytes += (long) row.getSizeInBytes() + ROW_OVERHEAD_BYTES;
    } else if (tensorColumns.stream().allMatch(column -> column.types().known())) {
      startBatches(file.output()).add(row);
    } else {
      startSpilling().add(row);
    }
  }

  private UnsafeRow unsafe(InternalRow row) {
    if (row instanceof UnsafeRow unsafe) {
      return unsafe;
    }
    if (toUnsafe == null) {
      toUnsafe = UnsafeProjection.create(schema);
    }
    return toUnsafe.apply(row);
  }

  /** Notes the types of a row's tensors, and tells whether a streamed file can take the row. */
  private boolean check(UnsafeRow row) {
    boolean ragged = false;
    long otherBytes = row.getSizeInBytes();
    for (PendingColumn column : tensorColumns) {
      try {
        TensorType type = column.read(row);
        if (type != null) {
          column.types().add(type);
          otherBytes -= type.bytes();
        }
      } catch (TensorException e) {
        throw e.in("column " + column.name());
      }
      ragged |= column.types().ragged();
    }
    return !ragged && otherBytes <= ArrowReadBack.MAX_OTHER_BYTES;
  }

  /** Fixes the schema from the types seen so far. */
  private ArrowBatches startBatches(OutputStream output) throws IOException {
    ArrowBatches started = new ArrowBatches(schema, tensorColumns, options, output, scope);
    batches = started;
    for (UnsafeRow row : held) {
      started.add(row);
    }
    held.clear();
    if (spilled != null) {
      spilled.copyTo(started);
    }
    return started;
  }

  private SpilledRows startSpilling() throws IOException {
    SpilledRows started = new SpilledRows(schema.size(), spills.own(new Spill()));
    spilled = started;
    if (batches != null) {
      batches.finish();
      batches = null;
      file.finish();
      ArrowReadBack.copy(file, schema, started);
      file.delete();
    }
    for (UnsafeRow row : held) {
      started.add(row);
    }
    held.clear();
    scope.close();
    return started;
  }

  @Override
  public void finish() throws IOException {
    OutputStream output = file.output();
    (batches == null ? startBatches(output) : batches).finish();
  }

  @Override
  public void close() {
    held.clear();
    scope.close();
  }
}
