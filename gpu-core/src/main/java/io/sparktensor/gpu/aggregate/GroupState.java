package io.sparktensor.gpu.aggregate;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.Catalog;
import io.sparktensor.kernels.functions.Implementation;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One statistic of one group, so far. Rows are kept as they are while they take less room than
 * their summary would, which keeps many small groups small.
 */
public final class GroupState {
  private static final Implementation.Aggregate[] KINDS = Implementation.Aggregate.values();
  private static final DType[] DTYPES = DType.values();

  /** Roughly what the objects around a row or a summary take, on the heap or when written. */
  private static final int OVERHEAD_BYTES = 128;

  private final Statistic statistic;
  private final Shape shape;
  private final List<HeapTensor> waiting = new ArrayList<>(1);
  private long waitingBytes;
  private @Nullable Summary summary;

  public GroupState(Statistic statistic, Shape shape) {
    this.statistic = statistic;
    this.shape = shape;
    statistic.require(shape);
  }

  private long summaryBytes() {
    return statistic.summaryBytes(shape.size());
  }

  /** Returns about how much memory this state takes. */
  public long bytes() {
    long held = summary == null ? waitingBytes : summaryBytes() + Summary.HEADER_BYTES;
    return held + OVERHEAD_BYTES * (1L + waiting.size());
  }

  /** Refuses a row whose arguments are not those of the rows before it. */
  public void requireSame(Statistic other) {
    if (other.ddof() != statistic.ddof()) {
      throw refusal(
          "ddof must be the same throughout a group, but is %s and %s"
              .formatted(statistic.ddof(), other.ddof()));
    }
    if (other.skipNan() != statistic.skipNan()) {
      throw refusal("skip_nan must be the same throughout a group, but is true and false");
    }
  }

  /** May keep the row, and never changes it. */
  public void add(HeapTensor row) {
    requireShape(row.type().shape());
    if (summary == null
        && waiting.size() < statistic.maxWaitingRows()
        && waitingBytes + row.type().bytes() <= summaryBytes()) {
      waiting.add(row);
      waitingBytes += row.type().bytes();
    } else {
      summary().add(row);
    }
  }

  public void add(Partial partial) {
    requireShape(partial.type().shape());
    summary().add(partial);
  }

  public void add(GroupState other) {
    requireSame(other.statistic);
    requireShape(other.shape);
    other.waiting.forEach(this::add);
    if (other.summary != null) {
      summary().add(other.summary);
    }
  }

  /** Returns the result so far. More rows may follow, as they do in a window. */
  public HeapTensor result() {
    return summary().result(statistic.resultShape(shape));
  }

  private Summary summary() {
    if (summary == null) {
      summary = statistic.newSummary(shape.size());
      waiting.forEach(summary::add);
      waiting.clear();
    }
    return summary;
  }

  private void requireShape(Shape other) {
    if (!other.equals(shape)) {
      throw refusal(
          "a group has rows of shapes %s and %s; give them one shape first, as tensor_pad_to does"
              .formatted(shape, other));
    }
  }

  private TensorException refusal(String cause) {
    return new TensorException(cause).in(Catalog.of(statistic.kind()).name());
  }

  /** Returns bytes that only this version of the code reads: they live as long as a query does. */
  @SuppressWarnings("EnumOrdinal") // The tables are built from values().
  public byte[] toBytes() {
    long header = 4L + Long.BYTES + (long) shape.rank() * Integer.BYTES;
    long body =
        summary == null ? waiting.size() + waitingBytes : Summary.HEADER_BYTES + summaryBytes();
    byte[] bytes = new byte[Math.toIntExact(header + body)];
    ByteBuffer target = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    target.put((byte) statistic.kind().ordinal()).put((byte) (statistic.skipNan() ? 1 : 0));
    target.putLong(statistic.ddof()).put((byte) shape.rank());
    for (int length : shape.toInts()) {
      target.putInt(length);
    }
    target.put((byte) waiting.size());
    for (HeapTensor row : waiting) {
      target.put((byte) row.type().dtype().ordinal()).put(row.data());
    }
    if (summary != null) {
      summary.write(target);
    }
    return bytes;
  }

  public static GroupState fromBytes(byte[] bytes) {
    ByteBuffer source = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    Implementation.Aggregate kind = KINDS[source.get()];
    boolean skipNan = source.get() != 0;
    Statistic statistic = new Statistic(kind, source.getLong(), skipNan);
    int[] lengths = new int[source.get()];
    Arrays.setAll(lengths, axis -> source.getInt());
    GroupState state = new GroupState(statistic, Shape.of(lengths));
    for (int rows = source.get(); rows > 0; rows--) {
      TensorType type = new TensorType(DTYPES[source.get()], state.shape);
      byte[] data = new byte[type.bytes()];
      source.get(data);
      state.add(new HeapTensor(type, data));
    }
    if (source.hasRemaining()) {
      state.summary().read(source);
    }
    return state;
  }
}
