package io.sparktensor.spark.source;

import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.UnsupportedFile;
import io.sparktensor.spark.shim.Internals;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.hadoop.fs.Path;
import org.apache.spark.SparkException;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.execution.vectorized.ColumnVectorUtils;
import org.apache.spark.sql.execution.vectorized.ConstantColumnVector;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;
import scala.collection.AbstractIterator;

/**
 * Opens a task's part of a file or a store, and hands its reader's vectors to Spark, with the
 * partition columns, as batches or as rows.
 */
final class SplitIterator extends AbstractIterator<Object> implements Closeable {
  /** Opens the reader, and gives {@code owned} what it borrows. */
  interface Opener {
    SplitReader open(Scope owned) throws IOException;
  }

  private final TensorFileScan scan;
  private final Path path;
  private final InternalRow partitionValues;
  private final Opener opener;
  private final Scope owned = new Scope();
  private final @Nullable UnsafeProjection toRow;
  private @Nullable SplitReader reader;
  private @Nullable ColumnarBatch batch;
  private int given;
  private boolean closed;

  SplitIterator(TensorFileScan scan, Path path, InternalRow partitionValues, Opener opener) {
    this.scan = scan;
    this.path = path;
    this.partitionValues = partitionValues;
    this.opener = opener;
    this.toRow =
        scan.options().returningBatch()
            ? null
            : UnsafeProjection.create(
                Stream.of(scan.schema(), scan.partitionSchema())
                    .flatMap(schema -> Arrays.stream(schema.fields()))
                    .map(StructField::dataType)
                    .toArray(DataType[]::new));
  }

  /** A consumer's own thread may be here while the task ends and closes this. */
  @Override
  public synchronized boolean hasNext() {
    if (!closed && (batch == null || given == batch.numRows())) {
      closeBatch();
      batch = read();
      given = 0;
    }
    return batch != null;
  }

  @Override
  public synchronized Object next() {
    if (!hasNext() || batch == null) {
      throw new NoSuchElementException();
    }
    if (toRow != null) {
      return toRow.apply(batch.getRow(given++));
    }
    given = batch.numRows();
    return batch;
  }

  private @Nullable ColumnarBatch read() {
    SplitReader.Vectors vectors;
    try {
      if (reader == null) {
        reader = owned.own(opener.open(owned));
      }
      vectors = reader.next();
    } catch (TensorException e) {
      TensorException named = e.in(path.toString());
      // With ignoreCorruptFiles, Spark takes any unchecked exception for damage.
      throw UnsupportedFile.caused(e)
          ? ExceptionUtils.asRuntimeException(new SparkException(named.getMessage(), named))
          : named;
    } catch (IOException e) {
      // Spark tells a missing or forbidden file by the exception's class, so it is not wrapped.
      throw ExceptionUtils.asRuntimeException(e);
    }
    if (vectors == null) {
      return null;
    }
    List<ColumnVector> columns = new ArrayList<>(vectors.columns());
    StructField[] partitions = scan.partitionSchema().fields();
    for (int ordinal = 0; ordinal < partitions.length; ordinal++) {
      ConstantColumnVector constant =
          new ConstantColumnVector(vectors.rows(), partitions[ordinal].dataType());
      ColumnVectorUtils.populate(constant, partitionValues, ordinal);
      columns.add(constant);
    }
    return new ColumnarBatch(columns.toArray(ColumnVector[]::new), vectors.rows());
  }

  private void closeBatch() {
    if (batch != null) {
      Internals.release(batch);
      batch = null;
    }
  }

  @Override
  public synchronized void close() throws IOException {
    closed = true;
    try (owned) {
      closeBatch();
    }
  }
}
