package io.sparktensor.spark.format.parquet;

import io.sparktensor.kernels.TensorException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.apache.parquet.bytes.ByteBufferInputStream;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.ValuesType;
import org.apache.parquet.column.values.ValuesReader;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.jspecify.annotations.Nullable;

/**
 * The values of one column chunk that are not NULL. Plain and dictionary pages are copied in bulk,
 * and parquet-mr decodes the other encodings.
 */
final class ChunkValues {
  private static final int KEYS_AT_ONCE = 1024;

  private final ColumnDescriptor column;
  private final PrimitiveTypeName kind;
  private final int storedWidth;
  private final int[] keyBuffer = new int[KEYS_AT_ONCE];
  private ByteBuffer page = ByteBuffer.allocate(0);
  private ByteBuffer dictionary = page;
  private int dictionarySize;
  private int[] binaryStarts = new int[0];
  private @Nullable HybridRuns keys;
  private @Nullable ValuesReader decoder;

  ChunkValues(ColumnDescriptor column) {
    this.column = column;
    this.kind = column.getPrimitiveType().getPrimitiveTypeName();
    this.storedWidth = width(column.getPrimitiveType());
  }

  /** Returns the bytes of a decoded value, or of a binary value's length. */
  static int width(PrimitiveType type) {
    return switch (type.getPrimitiveTypeName()) {
      case BOOLEAN -> 1;
      case INT32, FLOAT, BINARY -> Integer.BYTES;
      case INT64, DOUBLE -> Long.BYTES;
      case INT96 -> 12;
      case FIXED_LEN_BYTE_ARRAY -> type.getTypeLength();
    };
  }

  void startDictionary(ByteBuffer bytes, int size) {
    dictionary = bytes;
    dictionarySize = size;
    if (kind == PrimitiveTypeName.BINARY) {
      binaryStarts = new int[size];
      for (int key = 0; key < size; key++) {
        binaryStarts[key] = bytes.position();
        takeBinary(bytes);
      }
    }
  }

  void startPage(ByteBuffer bytes, Encoding encoding, int count) throws IOException {
    page = bytes;
    keys = null;
    decoder = null;
    if (!bytes.hasRemaining()) {
      return;
    }
    if (encoding.usesDictionary()) {
      keys = new HybridRuns(bytes, bytes.get());
    } else if (encoding != Encoding.PLAIN || kind == PrimitiveTypeName.BOOLEAN) {
      decoder = encoding.getValuesReader(column, ValuesType.VALUES);
      decoder.initFromPage(count, ByteBufferInputStream.wrap(bytes.slice()));
    }
  }

  /** Returns a view that is good until the next page starts. */
  ByteBuffer readBinary() {
    if (keys != null) {
      keys.read(keyBuffer, 1);
      return takeBinary(dictionary.position(binaryStarts[checked(keyBuffer[0])]));
    }
    return decoder != null ? decoder.readBytes().toByteBuffer() : takeBinary(page);
  }

  /** Passes a value in the plain encoding. */
  static ByteBuffer takeBinary(ByteBuffer bytes) {
    int length = bytes.getInt();
    ByteBuffer value = bytes.slice(bytes.position(), length);
    bytes.position(bytes.position() + length);
    return value;
  }

  /** Appends the low {@code width} bytes of each of {@code count} numbers to {@code target}. */
  void readNumbers(int count, int width, ByteBuffer target) {
    int start = target.position();
    if (keys != null) {
      for (int done = 0; done < count; done += KEYS_AT_ONCE) {
        int step = Math.min(KEYS_AT_ONCE, count - done);
        keys.read(keyBuffer, step);
        lookUp(step, width, target, start + done * width);
      }
    } else if (decoder != null) {
      for (int i = 0; i < count; i++) {
        put(target, start + i * width, width, decode(decoder));
      }
    } else {
      copyPlain(count, width, target, start);
    }
    target.position(start + count * width);
  }

  private void lookUp(int count, int width, ByteBuffer target, int start) {
    for (int i = 0; i < count; i++) {
      copy(dictionary, checked(keyBuffer[i]) * storedWidth, target, start + i * width, width);
    }
  }

  private int checked(int key) {
    if (key < 0 || key >= dictionarySize) {
      throw new TensorException(
          "a page refers to value %s of a dictionary of %s".formatted(key, dictionarySize));
    }
    return key;
  }

  private void copyPlain(int count, int width, ByteBuffer target, int start) {
    if (count > page.remaining() / storedWidth) {
      throw new TensorException("a page holds fewer values than it claims");
    }
    int from = page.position();
    if (width == storedWidth) {
      target.put(start, page, from, count * width);
    } else {
      for (int i = 0; i < count; i++) {
        copy(page, from + i * storedWidth, target, start + i * width, width);
      }
    }
    page.position(from + count * storedWidth);
  }

  private long decode(ValuesReader reader) {
    return switch (kind) {
      case BOOLEAN -> reader.readBoolean() ? 1 : 0;
      case INT32 -> reader.readInteger();
      case INT64 -> reader.readLong();
      case FLOAT -> Float.floatToRawIntBits(reader.readFloat());
      case DOUBLE -> Double.doubleToRawLongBits(reader.readDouble());
      default -> reader.readBytes().toByteBuffer().order(ByteOrder.LITTLE_ENDIAN).getShort();
    };
  }

  private static void copy(ByteBuffer source, int from, ByteBuffer target, int to, int width) {
    switch (width) {
      case Byte.BYTES -> target.put(to, source.get(from));
      case Short.BYTES -> target.putShort(to, source.getShort(from));
      case Integer.BYTES -> target.putInt(to, source.getInt(from));
      default -> target.putLong(to, source.getLong(from));
    }
  }

  private static void put(ByteBuffer target, int to, int width, long bits) {
    switch (width) {
      case Byte.BYTES -> target.put(to, (byte) bits);
      case Short.BYTES -> target.putShort(to, (short) bits);
      case Integer.BYTES -> target.putInt(to, (int) bits);
      default -> target.putLong(to, bits);
    }
  }
}
