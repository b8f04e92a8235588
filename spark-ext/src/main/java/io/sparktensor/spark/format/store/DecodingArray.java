package io.sparktensor.spark.format.store;

import static io.sparktensor.kernels.ir.Elements.bits;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.format.UnsupportedFile;
import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;

/** Applies a {@link Decoding} to each chunk of an array. */
final class DecodingArray implements ChunkedArray {
  private static final VarHandle CHARS = view(char[].class);
  private static final VarHandle INTS = view(int[].class);
  private static final VarHandle LONGS = view(long[].class);
  private static final VarHandle FLOATS = view(float[].class);
  private static final VarHandle DOUBLES = view(double[].class);

  /** Up to this many values are masked with a pass each. */
  private static final int MAX_PASSES = 4;

  private interface Step {
    /** The two are one array if the elements keep their width. */
    void apply(long[] position, byte[] from, byte[] to);
  }

  private final ChunkedArray stored;
  private final TensorType chunk;
  private final Step step;

  /** Holds the stored chunk, unless that is decoded where it lies. */
  private final byte[] buffer;

  /** Takes {@code stored}. There is one decoding, or one for each entry of the last axis. */
  static ChunkedArray of(ChunkedArray stored, List<Decoding> bands) throws IOException {
    try {
      return new DecodingArray(stored, bands);
    } catch (TensorException e) {
      stored.close();
      throw UnsupportedFile.of(e);
    }
  }

  private DecodingArray(ChunkedArray stored, List<Decoding> bands) {
    this.stored = stored;
    this.chunk = new TensorType(bands.get(0).result(), stored.chunkType().shape());
    int storedBytes = stored.chunkType().bytes();
    UnsupportedFile.requireRoom(Math.max(storedBytes, chunk.bytes()), "a chunk");
    this.buffer = new byte[storedBytes == chunk.bytes() ? 0 : storedBytes];
    this.step =
        bands.size() == 1 ? step(bands.get(0), chunk.shape().size()) : byBand(bands, chunk.shape());
  }

  private static Step byBand(List<Decoding> bands, Shape chunk) {
    int last = chunk.rank() - 1;
    int length = chunk.length(last);
    return (position, from, to) -> {
      int first = (int) position[last] * length;
      for (int band = 0; band < Math.min(length, bands.size() - first); band++) {
        decode(bands.get(first + band), from, to, band, length, chunk.size());
      }
    };
  }

  private static VarHandle view(Class<?> array) {
    return MethodHandles.byteArrayViewVarHandle(array, ByteOrder.LITTLE_ENDIAN);
  }

  private static Step step(Decoding decoding, int count) {
    DType source = decoding.source();
    int width = decoding.result().bytes();
    double[] missing = decoding.missing();
    if (decoding.keepsBits()) {
      return (position, from, to) -> {};
    }
    if (source.bytes() <= Short.BYTES) {
      byte[] table = table(decoding);
      return (position, from, to) -> lookUp(table, from, source.bytes(), to, width, count);
    }
    if (decoding.onlyMasks() && missing.length <= MAX_PASSES) {
      return (position, from, to) -> {
        for (double value : missing) {
          if (source == DType.FLOAT64) {
            maskDoubles(to, value);
          } else if ((float) value == value) {
            maskFloats(to, (float) value);
          }
        }
      };
    }
    if (source == DType.INT32 && decoding.result() == DType.FLOAT64) {
      return (position, from, to) -> {
        for (int i = 0; i < count; i++) {
          int value = (int) INTS.get(from, i * Integer.BYTES);
          DOUBLES.set(to, i * Double.BYTES, decoding.applyToDouble(value));
        }
      };
    }
    return (position, from, to) -> decode(decoding, from, to, 0, 1, count);
  }

  /** Decodes every element that one or two bytes can hold. */
  private static byte[] table(Decoding decoding) {
    int width = decoding.source().bytes();
    int count = 1 << (Byte.SIZE * width);
    byte[] all = new byte[count * width];
    for (int i = 0; i < count; i++) {
      put(all, width, i, i);
    }
    byte[] table = new byte[count * decoding.result().bytes()];
    decode(decoding, all, table, 0, 1, count);
    return table;
  }

  private static void decode(
      Decoding decoding, byte[] from, byte[] to, int first, int step, int end) {
    ByteBuffer elements = Elements.wrap(from);
    int width = decoding.result().bytes();
    for (int i = first; i < end; i += step) {
      put(to, width, i, decoding.apply(bits(decoding.source(), elements, i)));
    }
  }

  private static void put(byte[] to, int width, int index, long bits) {
    switch (width) {
      case Byte.BYTES -> to[index] = (byte) bits;
      case Short.BYTES -> CHARS.set(to, index * Short.BYTES, (char) bits);
      case Integer.BYTES -> INTS.set(to, index * Integer.BYTES, (int) bits);
      default -> LONGS.set(to, index * Long.BYTES, bits);
    }
  }

  private static void lookUp(
      byte[] table, byte[] from, int fromWidth, byte[] to, int width, int count) {
    if (width == Integer.BYTES) {
      for (int i = 0; i < count; i++) {
        int at = key(from, fromWidth, i) * Integer.BYTES;
        INTS.set(to, i * Integer.BYTES, (int) INTS.get(table, at));
      }
    } else if (width == Long.BYTES) {
      for (int i = 0; i < count; i++) {
        int at = key(from, fromWidth, i) * Long.BYTES;
        LONGS.set(to, i * Long.BYTES, (long) LONGS.get(table, at));
      }
    } else {
      for (int i = 0; i < count; i++) {
        put(to, width, i, key(table, width, key(from, fromWidth, i)));
      }
    }
  }

  private static int key(byte[] from, int width, int index) {
    return width == Byte.BYTES ? from[index] & 0xFF : (char) CHARS.get(from, index * Short.BYTES);
  }

  private static void maskFloats(byte[] elements, float missing) {
    for (int i = 0; i < elements.length / Float.BYTES; i++) {
      if ((float) FLOATS.get(elements, i * Float.BYTES) == missing) {
        FLOATS.set(elements, i * Float.BYTES, Float.NaN);
      }
    }
  }

  private static void maskDoubles(byte[] elements, double missing) {
    for (int i = 0; i < elements.length / Double.BYTES; i++) {
      if ((double) DOUBLES.get(elements, i * Double.BYTES) == missing) {
        DOUBLES.set(elements, i * Double.BYTES, Double.NaN);
      }
    }
  }

  @Override
  public TensorType chunkType() {
    return chunk;
  }

  @Override
  public void read(long[] position, byte[] target) throws IOException {
    byte[] from = buffer.length == 0 ? target : buffer;
    stored.read(position, from);
    step.apply(position, from, target);
  }

  @Override
  public void close() throws IOException {
    stored.close();
  }
}
