package io.sparktensor.gpu.search;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Elements;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * Vectors of one dtype and length, read in place from the bytes that are cached, sent to other
 * executors and uploaded: a header, a {@link Label} for each vector, the elements, and the runs of
 * vectors that share a key.
 */
public final class Vectors {
  /**
   * What a search knows of a vector's row.
   *
   * @param tie orders matches of equal merit, the smaller first
   * @param identity see {@link Criteria#distinct}
   * @param place where the caller finds the row; it is not negative
   */
  public record Label(long tie, long identity, long place) {}

  /** The vectors {@code from} up to {@code to}, which match only those of the same key. */
  record Run(ByteBuffer key, int from, int to) {}

  /** The dtypes that are kept as they are, in the order of {@code search.cl}. */
  static final List<DType> DTYPES =
      List.of(DType.FLOAT32, DType.FLOAT16, DType.BFLOAT16, DType.FLOAT64, DType.INT8, DType.UINT8);

  /** The dtype, the length, the bytes from one vector to the next, and their number. */
  static final int HEADER_BYTES = 4 * Integer.BYTES;

  /** The norm, and a label. */
  static final int LABEL_BYTES = 4 * Long.BYTES;

  private final ByteBuffer bytes;
  final DType dtype;
  final int length;
  final int stride;
  private final int count;

  public Vectors(byte[] bytes) {
    this.bytes = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    this.dtype = DTYPES.get(this.bytes.getInt());
    this.length = this.bytes.getInt();
    this.stride = this.bytes.getInt();
    this.count = this.bytes.getInt();
  }

  public byte[] bytes() {
    return bytes.array();
  }

  public int count() {
    return count;
  }

  double norm(int index) {
    return bytes.getDouble(labelStart(index));
  }

  public Label label(int index) {
    int start = labelStart(index) + Double.BYTES;
    return new Label(
        bytes.getLong(start),
        bytes.getLong(start + Long.BYTES),
        bytes.getLong(start + 2 * Long.BYTES));
  }

  static int labelStart(int index) {
    return HEADER_BYTES + index * LABEL_BYTES;
  }

  int start(int index) {
    return labelStart(count) + index * stride;
  }

  /** Returns eight bytes of a vector of packed bits. */
  long word(int index, int word) {
    return bytes.getLong(start(index) + word * Long.BYTES);
  }

  void read(int index, double[] target) {
    read(dtype, bytes.slice(start(index), stride).order(ByteOrder.LITTLE_ENDIAN), target);
  }

  static void read(DType dtype, ByteBuffer elements, double[] target) {
    if (dtype == DType.FLOAT32) {
      for (int i = 0; i < target.length; i++) {
        target[i] = elements.getFloat(i * Float.BYTES);
      }
      return;
    }
    for (int i = 0; i < target.length; i++) {
      target[i] = Elements.toDouble(dtype, Elements.bits(dtype, elements, i));
    }
  }

  List<Run> runs() {
    List<Run> runs = new ArrayList<>();
    for (int at = start(count), from = 0; from < count; ) {
      int to = bytes.getInt(at);
      int keyBytes = bytes.getInt(at + Integer.BYTES);
      runs.add(new Run(bytes.slice(at + 2 * Integer.BYTES, keyBytes), from, to));
      at += 2 * Integer.BYTES + keyBytes;
      from = to;
    }
    return runs;
  }

  /**
   * Returns, for each of these queries, the first and the end of the stored vectors with its key.
   *
   * @throws TensorException if those have another length
   */
  public int[] rangesIn(Vectors stored, Measure measure) {
    if (stored.length != length) {
      throw new TensorException(
          "a query has %s, but a stored vector has %s"
              .formatted(measure.describe(length), measure.describe(stored.length)));
    }
    Map<ByteBuffer, Run> byKey = new HashMap<>();
    stored.runs().forEach(run -> byKey.put(run.key(), run));
    int[] ranges = new int[2 * count];
    for (Run run : runs()) {
      Run same = byKey.get(run.key());
      for (int query = run.from(); same != null && query < run.to(); query++) {
        ranges[2 * query] = same.from();
        ranges[2 * query + 1] = same.to();
      }
    }
    return ranges;
  }

  /** Returns what is equal for the same vectors, provided that each one's tie is a hash of it. */
  public Object fingerprint() {
    return UUID.nameUUIDFromBytes(Arrays.copyOf(bytes(), labelStart(count)));
  }
}
