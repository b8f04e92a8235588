package io.sparktensor.gpu.image;

import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TYPE_ASCII;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TYPE_BYTE;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TYPE_DOUBLE;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TYPE_FLOAT;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TYPE_IFD;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TYPE_IFD8;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TYPE_LONG;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TYPE_LONG8;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TYPE_RATIONAL;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TYPE_SBYTE;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TYPE_SHORT;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TYPE_SLONG;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TYPE_SLONG8;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TYPE_SRATIONAL;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TYPE_SSHORT;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TYPE_UNDEFINED;
import static io.sparktensor.gpu.image.ImageFormat.TIFF;

import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.gpu.memory.Heap;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/**
 * The tags of one page of a TIFF or BigTIFF, whose file it borrows. A value is read when it is
 * asked for. TwelveMonkeys' parser would read every value of every page, however large.
 */
public final class TiffTags {
  private static final int BIG_TIFF = 43;
  private static final int MAX_ENTRIES = 0xffff;

  /** {@code field} holds the values if they fit, and else their position. */
  private record Entry(int type, long count, ByteBuffer field) {}

  private final ByteSource file;
  private final ByteOrder order;
  private final int offsetBytes;
  private final Map<Integer, Entry> entries = new HashMap<>();
  private final long next;

  public static boolean recognizes(ByteSource file) throws IOException {
    return ImageFormat.of(file.read(0, (int) Math.min(file.size(), 4)).array()) == TIFF;
  }

  /** Returns the first page's. */
  public static TiffTags read(ByteSource file) throws IOException {
    if (file.size() < 2 * Long.BYTES) {
      throw TIFF.cutShort();
    }
    ByteBuffer header = file.read(0, 2 * Long.BYTES);
    header.order(header.get(0) == 'M' ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN);
    int offsetBytes = header.getShort(2) == BIG_TIFF ? Long.BYTES : Integer.BYTES;
    long first = unsigned(header.position(offsetBytes), offsetBytes);
    return new TiffTags(file, header.order(), offsetBytes, first);
  }

  /** Returns those of the page at a position that {@link #next} gave. */
  public TiffTags at(long position) throws IOException {
    return new TiffTags(file, order, offsetBytes, position);
  }

  private TiffTags(ByteSource file, ByteOrder order, int offsetBytes, long position)
      throws IOException {
    this.file = file;
    this.order = order;
    this.offsetBytes = offsetBytes;
    int countBytes = offsetBytes == Long.BYTES ? Long.BYTES : Short.BYTES;
    long count = unsigned(range(position, countBytes), countBytes);
    if (count < 1 || count > MAX_ENTRIES) {
      throw TIFF.cutShort();
    }
    ByteBuffer table = range(position + countBytes, count * (2 * Short.BYTES + 2 * offsetBytes));
    while (table.hasRemaining()) {
      int tag = table.getChar();
      int type = table.getChar();
      long values = unsigned(table, offsetBytes);
      ByteBuffer field = table.slice(table.position(), offsetBytes);
      table.position(table.position() + offsetBytes);
      if (width(type) > 0) {
        entries.putIfAbsent(tag, new Entry(type, values, field));
      }
    }
    long end = position + countBytes + table.limit();
    // Some writers end the file with the last entry.
    this.next = holds(end, offsetBytes) ? unsigned(range(end, offsetBytes), offsetBytes) : 0;
  }

  /** Returns the position of the next page, or 0. */
  public long next() {
    return next;
  }

  public ByteOrder order() {
    return order;
  }

  public boolean has(int tag) {
    return entries.containsKey(tag);
  }

  public long count(int tag) {
    Entry entry = entries.get(tag);
    return entry == null ? 0 : entry.count;
  }

  /** Returns a tag's first value. */
  public long number(int tag, long byDefault) throws IOException {
    long[] numbers = numbers(tag, 1);
    return numbers.length == 0 ? byDefault : numbers[0];
  }

  /** Returns a tag's values, up to {@code limit} of them. */
  public long[] numbers(int tag, long limit) throws IOException {
    Entry entry = entries.get(tag);
    if (entry == null) {
      return new long[0];
    }
    ByteBuffer values = values(tag, entry, limit);
    long[] numbers = new long[values.remaining() / width(entry.type)];
    Arrays.setAll(numbers, index -> integer(entry.type, values));
    return numbers;
  }

  /** As {@link #numbers}. */
  public double[] reals(int tag, long limit) throws IOException {
    Entry entry = entries.get(tag);
    if (entry == null) {
      return new double[0];
    }
    ByteBuffer values = values(tag, entry, limit);
    double[] reals = new double[values.remaining() / width(entry.type)];
    Arrays.setAll(reals, index -> real(entry.type, values));
    return reals;
  }

  /** Returns a tag of bytes or text. There are none if it is of another type, or is cut off. */
  public byte[] bytes(int tag) throws IOException {
    Entry entry = entries.get(tag);
    if (entry == null || width(entry.type) != 1 || !isWhole(entry)) {
      return new byte[0];
    }
    ByteBuffer values = values(tag, entry, entry.count);
    int length = values.remaining();
    boolean isEnded = entry.type == TYPE_ASCII && length > 0 && values.get(length - 1) == 0;
    byte[] bytes = new byte[isEnded ? length - 1 : length];
    values.get(bytes);
    return bytes;
  }

  /** Refuses a text that is cut off. */
  public String text(int tag) throws IOException {
    Entry entry = entries.get(tag);
    if (entry != null && !isWhole(entry)) {
      throw TIFF.cutShort();
    }
    return new String(bytes(tag), StandardCharsets.UTF_8);
  }

  private boolean isWhole(Entry entry) {
    return entry.count >= 0
        && entry.count <= file.size()
        && (isInline(entry) || holds(position(entry), entry.count * width(entry.type)));
  }

  private boolean isInline(Entry entry) {
    return entry.count * width(entry.type) <= offsetBytes;
  }

  private long position(Entry entry) {
    return unsigned(entry.field.duplicate().order(order), offsetBytes);
  }

  private ByteBuffer values(int tag, Entry entry, long limit) throws IOException {
    if (!isWhole(entry)) {
      throw TIFF.cutShort();
    }
    long count = Math.min(entry.count, limit);
    long length = count * width(entry.type);
    if (isInline(entry)) {
      return entry.field.slice(0, (int) length).order(order);
    }
    if (length > Integer.MAX_VALUE / 2) {
      throw TIFF.unsupported("%s values in tag %s".formatted(count, tag));
    }
    UnsupportedImage.unless(() -> Heap.require(length, "the TIFF's tag " + tag), "");
    return range(position(entry), length);
  }

  private boolean holds(long position, long length) {
    return position > 0 && length <= file.size() - position;
  }

  private ByteBuffer range(long position, long length) throws IOException {
    if (!holds(position, length)) {
      throw TIFF.cutShort();
    }
    return file.read(position, (int) length).order(order);
  }

  /** Returns 0 for an unknown type. */
  private static int width(int type) {
    return switch (type) {
      case TYPE_BYTE, TYPE_SBYTE, TYPE_ASCII, TYPE_UNDEFINED -> Byte.BYTES;
      case TYPE_SHORT, TYPE_SSHORT -> Short.BYTES;
      case TYPE_LONG, TYPE_SLONG, TYPE_IFD, TYPE_FLOAT -> Integer.BYTES;
      case TYPE_LONG8, TYPE_SLONG8, TYPE_IFD8, TYPE_DOUBLE, TYPE_RATIONAL, TYPE_SRATIONAL ->
          Long.BYTES;
      default -> 0;
    };
  }

  private static long unsigned(ByteBuffer bytes, int width) {
    return switch (width) {
      case Byte.BYTES -> Byte.toUnsignedLong(bytes.get());
      case Short.BYTES -> bytes.getChar();
      case Integer.BYTES -> Integer.toUnsignedLong(bytes.getInt());
      default -> bytes.getLong();
    };
  }

  private static long integer(int type, ByteBuffer values) {
    return switch (type) {
      case TYPE_ASCII -> throw TIFF.damaged("a tag holds text where a number belongs");
      case TYPE_SBYTE -> values.get();
      case TYPE_SSHORT -> values.getShort();
      case TYPE_SLONG -> values.getInt();
      case TYPE_FLOAT, TYPE_DOUBLE, TYPE_RATIONAL, TYPE_SRATIONAL -> (long) real(type, values);
      default -> unsigned(values, width(type));
    };
  }

  private static double real(int type, ByteBuffer values) {
    return switch (type) {
      case TYPE_FLOAT -> values.getFloat();
      case TYPE_DOUBLE -> values.getDouble();
      case TYPE_RATIONAL, TYPE_SRATIONAL -> {
        int part = type == TYPE_RATIONAL ? TYPE_LONG : TYPE_SLONG;
        double numerator = real(part, values);
        yield numerator / real(part, values);
      }
      default -> (double) integer(type, values);
    };
  }
}
