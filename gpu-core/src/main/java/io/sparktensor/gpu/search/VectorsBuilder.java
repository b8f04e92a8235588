package io.sparktensor.gpu.search;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Collects {@link Vectors}, and refuses those that have no score. Each key must come in one run.
 */
public final class VectorsBuilder {
  /** The screen's error bound holds up to here. */
  public static final int MAX_LENGTH = 1 << 16;

  /** Within these, a sum of squares neither overflows nor vanishes. */
  private static final double MIN_PEAK = 1e-100;

  private static final double MAX_PEAK = 1e100;

  /** Few enough that a task notices soon when it is killed. */
  public static final int MAX_COUNT = 1 << 16;

  private final Measure measure;
  private final int matches;
  private final long maxBytes;
  private final List<ByteBuffer> labels = new ArrayList<>();
  private final List<ByteBuffer> elements = new ArrayList<>();

  /** Where the run of each key ends. */
  private final Map<ByteBuffer, Integer> runs = new LinkedHashMap<>();

  private DType dtype = DType.FLOAT32;
  private int length;
  private int stride;
  private int count;
  private double[] values = {};

  /**
   * {@code maxBytes} bounds what a search holds for them, with so many {@code matches} each, unless
   * the first addition passes it.
   */
  public VectorsBuilder(Measure measure, int matches, long maxBytes) {
    this.measure = measure;
    this.matches = matches;
    this.maxBytes = maxBytes;
  }

  /** Joins neighbouring blocks, as far as {@code maxBytes} and their keys allow. */
  public static Iterator<Vectors> join(
      Iterator<Vectors> blocks, Measure measure, int matches, long maxBytes) {
    return new Iterator<>() {
      private @Nullable Vectors waiting;

      @Override
      public boolean hasNext() {
        return waiting != null || blocks.hasNext();
      }

      @Override
      public Vectors next() {
        Vectors first = waiting != null ? waiting : blocks.next();
        waiting = null;
        VectorsBuilder joined = new VectorsBuilder(measure, matches, maxBytes);
        joined.tryAdd(first);
        while (waiting == null && blocks.hasNext()) {
          Vectors block = blocks.next();
          waiting = joined.tryAdd(block) ? null : block;
        }
        return joined.count == first.count() ? first : joined.build();
      }
    };
  }

  public int count() {
    return count;
  }

  /** Borrows the tensor's data. Returns false if it needs a builder of its own. */
  public boolean tryAdd(HeapTensor vector, Vectors.Label label, byte[] key) {
    TensorType type = checked(vector.type());
    boolean bits = measure == Measure.HAMMING;
    DType kept =
        bits ? DType.UINT8 : Vectors.DTYPES.contains(type.dtype()) ? type.dtype() : DType.FLOAT64;
    int ownLength = bits ? type.bytes() : type.shape().size();
    if (!accepts(kept, ownLength, 1)) {
      return false;
    }
    ByteBuffer data = ByteBuffer.wrap(vector.data()).order(ByteOrder.LITTLE_ENDIAN);
    double norm = bits ? 0 : norm(type.dtype(), data);
    if (bits || kept != type.dtype()) {
      data = ByteBuffer.allocate(stride).order(ByteOrder.LITTLE_ENDIAN);
      if (bits) {
        data.put(0, vector.data());
      } else {
        data.asDoubleBuffer().put(values);
      }
    }
    elements.add(data);
    labels.add(
        ByteBuffer.allocate(Vectors.LABEL_BYTES)
            .order(ByteOrder.LITTLE_ENDIAN)
            .putDouble(norm)
            .putLong(label.tie())
            .putLong(label.identity())
            .putLong(label.place())
            .flip());
    runs.put(ByteBuffer.wrap(key), ++count);
    return true;
  }

  private boolean tryAdd(Vectors block) {
    List<Vectors.Run> added = block.runs();
    boolean splitsAKey =
        added.stream()
            .anyMatch(
                run -> runs.getOrDefault(run.key(), count + run.from()) != count + run.from());
    if (splitsAKey || !accepts(block.dtype, block.length, block.count())) {
      return false;
    }
    labels.add(
        ByteBuffer.wrap(block.bytes(), Vectors.HEADER_BYTES, block.count() * Vectors.LABEL_BYTES));
    elements.add(ByteBuffer.wrap(block.bytes(), block.start(0), block.count() * stride));
    added.forEach(run -> runs.put(run.key(), count + run.to()));
    count += block.count();
    return true;
  }

  private TensorType checked(TensorType type) {
    Shape shape = type.shape();
    if (shape.rank() != 1) {
      throw new TensorException(
          "a vector has one axis, but the shape is %s; use tensor_reshape(t, array(-1))"
              .formatted(shape));
    }
    if (shape.size() == 0 || shape.size() > MAX_LENGTH) {
      throw new TensorException(
          "a vector has length %s; it must be from 1 to %s".formatted(shape.size(), MAX_LENGTH));
    }
    if (measure == Measure.HAMMING && type.dtype().isFloat()) {
      throw new TensorException(
          "hamming takes bits that are packed into integers, but a vector is " + type);
    }
    return type;
  }

  private boolean accepts(DType ownDtype, int ownLength, int more) {
    if (count == 0) {
      dtype = ownDtype;
      length = ownLength;
      stride =
          measure == Measure.HAMMING
              ? (length + Long.BYTES - 1) & -Long.BYTES
              : length * dtype.bytes();
      values = new double[length];
      return true;
    }
    if (ownLength != length) {
      throw new TensorException(
          "one vector has %s, and another has %s"
              .formatted(measure.describe(length), measure.describe(ownLength)));
    }
    return ownDtype == dtype
        && count + more <= MAX_COUNT
        && (count + more) * workingBytes() <= maxBytes;
  }

  private long workingBytes() {
    return Math.max(stride, length * Float.BYTES)
        + Vectors.LABEL_BYTES
        + (long) matches * Matches.ENTRY_BYTES;
  }

  private double norm(DType own, ByteBuffer data) {
    Vectors.read(own, data, values);
    double norm = Math.sqrt(Merits.dot(values, values));
    if (!(norm >= MIN_PEAK && norm <= MAX_PEAK)) {
      double peak = Arrays.stream(values).map(Math::abs).max().orElse(0);
      if (peak != 0 && !(peak >= MIN_PEAK && peak <= MAX_PEAK)) {
        throw new TensorException(
            Double.isFinite(peak)
                ? "a vector's largest magnitude is %s; it must be 0, or from %s to %s"
                    .formatted(peak, MIN_PEAK, MAX_PEAK)
                : "a vector holds %s, and so has no score; filter such rows out, as with tensor_isnan"
                    .formatted(peak));
      }
    }
    return norm;
  }

  public Vectors build() {
    int runBytes =
        runs.keySet().stream().mapToInt(key -> 2 * Integer.BYTES + key.remaining()).sum();
    ByteBuffer bytes =
        ByteBuffer.allocate(Vectors.labelStart(count) + count * stride + runBytes)
            .order(ByteOrder.LITTLE_ENDIAN);
    bytes.putInt(Vectors.DTYPES.indexOf(dtype)).putInt(length).putInt(stride).putInt(count);
    labels.forEach(bytes::put);
    elements.forEach(bytes::put);
    runs.forEach((key, to) -> bytes.putInt(to).putInt(key.remaining()).put(key.duplicate()));
    return new Vectors(bytes.array());
  }
}
