package io.sparktensor.spark.sink;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.format.write.ZarrEncoding;
import io.sparktensor.spark.row.TensorSchema;
import io.sparktensor.spark.row.input.SqlNumbers;
import io.sparktensor.spark.row.input.StructReader;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Queue;
import java.util.zip.CRC32C;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.XXH64;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.Platform;
import org.jspecify.annotations.Nullable;

/**
 * Checks a partition's rows and gives their {@link Block}s, and last their {@link Extents}. Small
 * rows that follow each other in an array share a block.
 */
final class BlockIterator implements Iterator<byte[]> {
  private static final int SMALL_ROW_BYTES = 1 << 16;

  /** The most that waits to share a block, in all arrays together. */
  private static final int WAITING_BYTES = 1 << 20;

  /** Leaves room to add a tile's length and a chunk's. */
  private static final long MAX_PLACE = 1L << 62;

  private static final long[] NO_ORIGIN = {};

  private final ZarrColumns columns;
  private final Iterator<InternalRow> rows;
  private final @Nullable StructReader[] tensors;
  private final Map<String, Extent> extents = new LinkedHashMap<>();
  private final Map<String, RowRun> runs = new HashMap<>();
  private final Queue<byte[]> ready = new ArrayDeque<>();
  private final CRC32C checksum = new CRC32C();
  private long digest;
  private int waitingBytes;
  private boolean ended;

  /** Rows that lie one after the other from {@code start}. */
  private static final class RowRun {
    private final TensorType type;
    private final long start;
    private byte[] data = {};
    private int count;

    RowRun(TensorType type, long start) {
      this.type = type;
      this.start = start;
    }

    /** Returns the offset of one more row. */
    int append() {
      int offset = count++ * type.bytes();
      if (offset + type.bytes() > data.length) {
        data = Arrays.copyOf(data, 2 * offset + type.bytes());
      }
      return offset;
    }

    byte[] toBlock(String array) {
      Block block = ofRows(array, start, count, type);
      System.arraycopy(data, 0, block.bytes(), block.offset(), count * type.bytes());
      return block.bytes();
    }
  }

  BlockIterator(ZarrColumns columns, Iterator<InternalRow> rows) {
    this.columns = columns;
    this.rows = rows;
    tensors = new StructReader[columns.schema().size()];
    for (int ordinal : columns.values()) {
      if (TensorSchema.isReadable(typeOf(ordinal))) {
        tensors[ordinal] = new StructReader((StructType) typeOf(ordinal));
      }
    }
  }

  @Override
  public boolean hasNext() {
    while (ready.isEmpty() && !ended) {
      if (rows.hasNext()) {
        add(rows.next());
      } else {
        endRuns();
        ready.add(new Extents(extents, TaskContext.get().taskAttemptId(), digest).bytes());
        ended = true;
      }
    }
    return !ready.isEmpty();
  }

  @Override
  public byte[] next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    return ready.remove();
  }

  private void add(InternalRow row) {
    String name =
        columns.name() < 0 ? "" : row.getUTF8String(given(row, columns.name())).toString();
    long[] origin = columns.hasTiles() ? origin(row) : NO_ORIGIN;
    for (int ordinal : columns.values()) {
      String array = columns.arrayOf(ordinal, name);
      try {
        TensorType type = read(row, ordinal);
        Extent extent = extent(array, ordinal, type, origin.length);
        if (columns.hasTiles()) {
          addTile(row, ordinal, array, origin, type);
          extent.addTile(origin, type);
        } else {
          long index = columns.goesByOrder() ? extent.rows() : index(row);
          addRow(row, ordinal, array, index, type);
          extent.addRow(index);
        }
      } catch (TensorException e) {
        throw e.in("array " + array);
      }
    }
    if (waitingBytes > WAITING_BYTES) {
      endRuns();
    }
  }

  private Extent extent(String array, int ordinal, TensorType type, int originLength) {
    String column = columns.schema().apply(ordinal).name();
    Extent extent = extents.get(array);
    if (extent == null) {
      ZarrEncoding.checkName(array);
      extent = new Extent(column, type, columns.hasTiles(), originLength);
      extents.put(array, extent);
      Extents.checkCount(extents.size());
    }
    extent.check(column, type, originLength);
    return extent;
  }

  private void addTile(InternalRow row, int ordinal, String array, long[] origin, TensorType type) {
    int spare = origin.length - type.shape().rank();
    if (spare < 0 || Arrays.stream(origin, 0, spare).anyMatch(place -> place != 0)) {
      throw new TensorException(
          "origin %s does not fit a tile of %s; give it an entry for each axis, or reduce with keepdims"
              .formatted(Arrays.toString(origin), type));
    }
    long[] own = Arrays.copyOfRange(origin, spare, origin.length);
    Block block = Block.allocate(array, own, type.shape().toInts(), type.bytes());
    copy(row, ordinal, type, block.bytes(), block.offset());
    long place = Arrays.stream(origin).reduce(Arrays.hashCode(block.shape()), XXH64::hashLong);
    addToDigest(array, place, block.bytes(), block.offset(), type.bytes());
    ready.add(block.bytes());
  }

  private void addRow(InternalRow row, int ordinal, String array, long index, TensorType type) {
    byte[] target;
    int offset;
    if (type.bytes() > SMALL_ROW_BYTES) {
      Block block = ofRows(array, index, 1, type);
      target = block.bytes();
      offset = block.offset();
      ready.add(target);
    } else {
      RowRun run = runs.get(array);
      if (run == null || run.start + run.count != index) {
        if (run != null) {
          ready.add(run.toBlock(array));
        }
        run = new RowRun(type, index);
        runs.put(array, run);
      }
      offset = run.append();
      target = run.data;
      waitingBytes += Math.max(1, type.bytes());
    }
    copy(row, ordinal, type, target, offset);
    addToDigest(array, index, target, offset, type.bytes());
  }

  private static Block ofRows(String array, long start, int count, TensorType type) {
    int[] shape = Extent.withRows(count, type);
    long[] origin = new long[shape.length];
    origin[0] = start;
    return Block.allocate(array, origin, shape, count * type.bytes());
  }

  private void endRuns() {
    runs.forEach((array, run) -> ready.add(run.toBlock(array)));
    runs.clear();
    waitingBytes = 0;
  }

  /** A sum, because rows that have their own places may come in any order. */
  private void addToDigest(String array, long place, byte[] bytes, int offset, int length) {
    checksum.reset();
    checksum.update(bytes, offset, length);
    digest += XXH64.hashLong(place, checksum.getValue() | ((long) array.hashCode() << 32));
  }

  private TensorType read(InternalRow row, int ordinal) {
    StructReader reader = tensors[ordinal];
    TensorType type;
    if (reader != null) {
      type = reader.read(row, ordinal);
    } else {
      DType dtype = SqlNumbers.dtype(typeOf(ordinal));
      type = row.isNullAt(ordinal) ? null : new TensorType(dtype, Shape.SCALAR);
    }
    if (type == null) {
      throw new TensorException(
          "zarr cannot hold NULL; filter those rows out, use coalesce, or use format arrow");
    }
    return type;
  }

  private void copy(InternalRow row, int ordinal, TensorType type, byte[] target, int offset) {
    long address = (long) Platform.BYTE_ARRAY_OFFSET + offset;
    StructReader reader = tensors[ordinal];
    if (reader != null) {
      reader.copyTo(target, address);
    } else if (type.dtype() == DType.FLOAT32) {
      Platform.putFloat(target, address, row.getFloat(ordinal));
    } else {
      SqlNumbers.put(type.dtype(), SqlNumbers.bits(row, ordinal, typeOf(ordinal)), target, address);
    }
  }

  private long index(InternalRow row) {
    int ordinal = given(row, columns.index());
    return place(SqlNumbers.bits(row, ordinal, typeOf(ordinal)), "column index");
  }

  private long[] origin(InternalRow row) {
    ArrayData entries = row.getArray(given(row, columns.origin()));
    DataType type = ((ArrayType) typeOf(columns.origin())).elementType();
    if (entries.numElements() > Shape.MAX_RANK) {
      throw new TensorException(
              "it has %s entries, but a tensor has at most %s axes"
                  .formatted(entries.numElements(), Shape.MAX_RANK))
          .in("column origin");
    }
    long[] origin = new long[entries.numElements()];
    for (int axis = 0; axis < origin.length; axis++) {
      if (entries.isNullAt(axis)) {
        throw new TensorException("entry " + axis + " is NULL").in("column origin");
      }
      origin[axis] = place(SqlNumbers.bits(entries, axis, type), "column origin");
    }
    return origin;
  }

  private static long place(long place, String column) {
    if (place < 0 || place > MAX_PLACE) {
      throw new TensorException(place + " is no place in an array; use 0 to 2^62").in(column);
    }
    return place;
  }

  /** Returns the ordinal, unless the row has NULL there. */
  private int given(InternalRow row, int ordinal) {
    if (row.isNullAt(ordinal)) {
      throw new TensorException("NULL does not say where a row belongs; filter those rows out")
          .in("column " + columns.schema().apply(ordinal).name());
    }
    return ordinal;
  }

  private DataType typeOf(int ordinal) {
    return columns.schema().apply(ordinal).dataType();
  }
}
