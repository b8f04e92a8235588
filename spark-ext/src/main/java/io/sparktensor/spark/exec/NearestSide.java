package io.sparktensor.spark.exec;

import io.sparktensor.gpu.search.Measure;
import io.sparktensor.gpu.search.Vectors;
import io.sparktensor.gpu.search.VectorsBuilder;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.spark.row.TaskError;
import io.sparktensor.spark.row.input.HeapTensors;
import io.sparktensor.spark.shim.Scala;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.DeterministicLevel;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Ascending$;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.expressions.SortOrder$;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.expressions.XXH64;
import org.apache.spark.sql.catalyst.expressions.XxHash64;
import org.apache.spark.sql.execution.SortExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Seq;

/**
 * Cuts one side of a search into {@link RowBlock}s.
 *
 * @param name what errors call it
 * @param inputs bound: the vector, a hash of what else orders ties, the key, and the identity
 * @param kept bound: the columns that the result has of each row
 * @param matches how many matches a search holds for each row, which is 0 on the stored side
 */
record NearestSide(
    String name, List<Expression> inputs, List<Expression> kept, Measure measure, int matches)
    implements Serializable {
  private static final int VECTOR = 0;
  private static final int SEED = 1;
  private static final int KEY = 2;
  private static final int IDENTITY = 3;

  static final long BLOCK_BYTES = 8 << 20;

  /**
   * Returns a child's rows with each key in one run, and in an order that holds if a partition is
   * computed again, so that places do.
   */
  static JavaRDD<InternalRow> ordered(
      SparkPlan child, Seq<Attribute> inputs, boolean hasKey, boolean keepsPlaces) {
    RDD<InternalRow> rows = child.execute();
    boolean mayReorder =
        keepsPlaces && !rows.outputDeterministicLevel().equals(DeterministicLevel.DETERMINATE());
    List<Attribute> hashable =
        Scala.list(child.output()).stream()
            .filter(column -> hashOf(List.of(column)).checkInputDataTypes().isSuccess())
            .toList();
    List<SortOrder> order =
        Stream.of(inputs.apply(KEY), hashOf(Scala.list(inputs)), hashOf(hashable))
            .limit(mayReorder ? 3 : hasKey ? 1 : 0)
            .map(
                by ->
                    SortOrder$.MODULE$.apply(
                        by, Ascending$.MODULE$, Scala.<Expression>seq(List.of())))
            .toList();
    return (order.isEmpty() ? rows : new SortExec(Scala.seq(order), false, child, 0).execute())
        .toJavaRDD();
  }

  private static Expression hashOf(List<Attribute> columns) {
    return new XxHash64(Scala.<Expression>seq(columns), 0);
  }

  private boolean isStored() {
    return matches == 0;
  }

  /** Tells whether its rows may be much larger than a few numbers and names. */
  boolean isWide() {
    return kept.stream()
        .map(Expression::dataType)
        .anyMatch(type -> !UnsafeRow.isFixedLength(type) && !(type instanceof StringType));
  }

  /** Returns a view of a row's bytes. */
  UnsafeRow row(ByteBuffer bytes) {
    UnsafeRow row = new UnsafeRow(kept.size());
    row.pointTo(
        bytes.array(),
        Platform.BYTE_ARRAY_OFFSET + (long) bytes.arrayOffset() + bytes.position(),
        bytes.remaining());
    return row;
  }

  JavaRDD<byte[][]> blocks(JavaRDD<InternalRow> rows, long blockBytes) {
    return rows.mapPartitionsWithIndex(
        (partition, own) -> new Cutter(this, blockBytes, partition, own), false);
  }

  private static final class Cutter implements Iterator<byte[][]> {
    private final NearestSide side;
    private final long blockBytes;
    private final Iterator<InternalRow> rows;
    private final UnsafeProjection projection;
    private final Function<Object, @Nullable HeapTensor> reader;
    private final List<byte[]> kept = new ArrayList<>();
    private VectorsBuilder vectors;
    private long keptBytes;
    private long block;
    private byte @Nullable [][] full;

    Cutter(NearestSide side, long blockBytes, int partition, Iterator<InternalRow> rows) {
      this.side = side;
      this.blockBytes = blockBytes;
      this.block = RowBlock.firstOf(partition);
      this.rows = rows;
      this.projection = UnsafeProjection.create(Scala.seq(side.kept));
      this.reader = HeapTensors.reader(side.inputs.get(VECTOR).dataType());
      this.vectors = new VectorsBuilder(side.measure, side.matches, blockBytes);
    }

    @Override
    public boolean hasNext() {
      while (full == null && rows.hasNext()) {
        InternalRow row = rows.next();
        try {
          add(row);
        } catch (TensorException e) {
          throw new TaskError(e.in(side.name), TaskError.currentFile());
        }
      }
      if (full == null && !kept.isEmpty()) {
        cut();
      }
      return full != null;
    }

    @Override
    public byte[][] next() {
      if (!hasNext()) {
        throw new NoSuchElementException();
      }
      byte[][] next = Objects.requireNonNull(full);
      full = null;
      return next;
    }

    private void add(InternalRow row) {
      Object value = side.inputs.get(VECTOR).eval(row);
      UTF8String key = (UTF8String) side.inputs.get(KEY).eval(row);
      HeapTensor vector = value == null || key == null ? null : reader.apply(value);
      if (vector == null) {
        return;
      }
      UnsafeRow own = projection.apply(row).copy();
      long tie = tie(vector, (Long) side.inputs.get(SEED).eval(row), own);
      long identity = (Long) side.inputs.get(IDENTITY).eval(row);
      while (keptBytes > blockBytes
          || !vectors.tryAdd(
              vector,
              new Vectors.Label(tie, identity, RowBlock.place(block, kept.size())),
              key.copy().getBytes())) {
        cut();
      }
      kept.add(own.getBytes());
      keptBytes += own.getSizeInBytes();
    }

    /**
     * The high half does not depend on the columns that a query uses. The low half orders the
     * stored rows that only such a column tells apart.
     */
    private long tie(HeapTensor vector, long seed, UnsafeRow row) {
      long tie = hash(vector.data(), seed);
      return side.isStored() ? tie ^ (hash(row.getBytes(), tie) >>> Integer.SIZE) : tie;
    }

    private static long hash(byte[] bytes, long seed) {
      return XXH64.hashUnsafeBytes(bytes, Platform.BYTE_ARRAY_OFFSET, bytes.length, seed);
    }

    private void cut() {
      full = RowBlock.bytes(vectors.build(), kept);
      vectors = new VectorsBuilder(side.measure, side.matches, blockBytes);
      kept.clear();
      keptBytes = 0;
      block++;
    }
  }
}
