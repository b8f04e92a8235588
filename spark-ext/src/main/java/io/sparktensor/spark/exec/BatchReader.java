package io.sparktensor.spark.exec;

import io.sparktensor.gpu.batch.Batch;
import io.sparktensor.gpu.batch.BatchColumn;
import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.gpu.runtime.Metrics;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.row.TaskError;
import io.sparktensor.spark.row.TensorColumnVector;
import io.sparktensor.spark.row.TensorSchema;
import io.sparktensor.spark.row.input.BatchCollector;
import io.sparktensor.spark.row.input.SqlArgument;
import io.sparktensor.spark.shim.Scala;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/**
 * Gathers the child's rows into batches. Operands and passing columns are evaluated as each row is
 * read, in the order and with the state that a projection would give them.
 */
final class BatchReader implements Supplier<@Nullable InputBatch>, AutoCloseable {
  /** Leaves room in a 2 GiB buffer for a row that is much larger than those before it. */
  private static final long MAX_BYTES = 512 << 20;

  /** A columnar batch that fills less than this share of ours is copied in with its neighbours. */
  private static final int SMALL_SHARE = 8;

  private final ChildRows input;
  private final List<Expression> passing;
  private final int partition;
  private final long batchBytes;
  private final int rowMultiple;
  private final BatchCollector feeders;
  private final TaskContext task = TaskContext.get();
  private final Map<Set<Integer>, UnsafeProjection> projections = new HashMap<>();
  private final Deque<PassedRows> spare = new ArrayDeque<>();
  private FileBlock file = FileBlock.current();
  private @Nullable Exception failure;

  /**
   * {@code passing} gives each output column, with NULL in place of the results. A batch that is
   * copied has a multiple of {@code rowMultiple} rows, if so many fit.
   */
  BatchReader(
      ChildRows input,
      List<SqlArgument> operands,
      List<Expression> passing,
      int partition,
      HostMemory memory,
      long batchBytes,
      int rowMultiple,
      Metrics metrics) {
    this.input = input;
    this.passing = passing;
    this.partition = partition;
    this.rowMultiple = rowMultiple;
    this.batchBytes = Math.min(batchBytes, MAX_BYTES);
    this.feeders = new BatchCollector(operands, memory, this.batchBytes, metrics);
  }

  /** Returns the next batch, which the caller closes, or null at the end or after a failure. */
  @Override
  public @Nullable InputBatch get() {
    if (failure != null) {
      return null;
    }
    file.restore();
    try {
      if (!input.hasNext()) {
        return null;
      }
      PassedRows passed = spare.isEmpty() ? new PassedRows() : spare.pop();
      passed.clear();
      ChildRows.SelectedRows whole = sharableBatch();
      return whole == null ? copy(passed) : share(whole, passed);
    } catch (Exception e) {
      failure = e;
      return null;
    } finally {
      file = FileBlock.current();
    }
  }

  /**
   * Throws what ended the reading early, if anything did. The rows before a bad one go first, since
   * under a limit the query may never need it.
   */
  void checkFailure() {
    if (failure != null) {
      throw ExceptionUtils.asRuntimeException(failure);
    }
  }

  private ChildRows.@Nullable SelectedRows sharableBatch() {
    ChildRows.SelectedRows rows = input.startingBatch();
    long bytes = rows == null ? -1 : feeders.sharableBytes(rows.batch(), rows.rows(), rows.count());
    if (rows == null || bytes <= 0 || rows.count() > Batch.MAX_ROWS) {
      return null;
    }
    // The rows that a filter drops are uploaded too, which past this share costs more than a copy.
    boolean small = bytes < batchBytes / SMALL_SHARE && rows.count() < Batch.MAX_ROWS / SMALL_SHARE;
    return small || rows.count() < rows.batch().numRows() / SMALL_SHARE ? null : rows;
  }

  private InputBatch copy(PassedRows passed) {
    UnsafeProjection projection = projections.computeIfAbsent(Set.of(), this::createProjection);
    long bytes = 0;
    long largestRow = 0;
    try {
      // Stopping while another such row still fits keeps the buffers from growing by a copy.
      do {
        advance();
        long rowBytes = take(true, projection, passed);
        bytes += rowBytes;
        largestRow = Math.max(largestRow, rowBytes);
      } while (bytes + largestRow * (passed.count() % rowMultiple == 0 ? rowMultiple : 1)
              <= batchBytes
          && passed.count() < Batch.MAX_ROWS
          && input.hasNext()
          && sharableBatch() == null);
    } catch (Exception e) {
      failure = e;
    }
    return new InputBatch(feeders.finish(), passed, Map.of(), spare::push);
  }

  /** Takes the rows of a columnar batch, leaving their tensors where they are. */
  private InputBatch share(ChildRows.SelectedRows rows, PassedRows passed) {
    ColumnarBatch batch = rows.batch();
    Map<Integer, TensorColumn> shared = new HashMap<>();
    for (int field = 0; field < passing.size(); field++) {
      if (passing.get(field) instanceof BoundReference column
          && DataType.equalsIgnoreNullability(column.dataType(), TensorSchema.TYPE)
          && batch.column(column.ordinal()) instanceof TensorColumnVector tensors) {
        shared.put(field, tensors.column());
      }
    }
    UnsafeProjection projection =
        projections.computeIfAbsent(Set.copyOf(shared.keySet()), this::createProjection);
    try {
      while (passed.count() < rows.count()) {
        advance();
        take(false, projection, passed);
      }
    } catch (Exception e) {
      failure = e;
    }
    List<BatchColumn> feeds = feeders.finishSharing(batch, rows::of);
    shared.replaceAll((field, tensors) -> rows.of(tensors));
    return new InputBatch(feeds, passed, shared, spare::push);
  }

  private void advance() {
    task.killTaskIfInterrupted();
    input.advance();
    if (!file.isCurrent()) {
      file = FileBlock.current();
    }
  }

  /** Adds the current row to the batch, and returns about how many bytes that took. */
  private long take(boolean withTensors, UnsafeProjection projection, PassedRows passed) {
    long bytes = 0;
    try {
      if (withTensors) {
        bytes = feeders.append(input.row);
      } else {
        feeders.appendUnshared(input.row);
      }
    } catch (TensorException e) {
      throw new TaskError(e, file.place(input.array, input.arrayIndex));
    }
    UnsafeRow row = projection.apply(input.row.row());
    passed.add(row, file, input.array, input.arrayIndex);
    return bytes + row.getSizeInBytes();
  }

  private UnsafeProjection createProjection(Set<Integer> sharedFields) {
    List<Expression> columns = new ArrayList<>(passing);
    for (int field : sharedFields) {
      columns.set(field, new Literal(null, TensorSchema.TYPE));
    }
    UnsafeProjection projection = UnsafeProjection.create(Scala.seq(columns));
    projection.initialize(partition);
    return projection;
  }

  @Override
  public void close() {
    feeders.close();
  }
}
