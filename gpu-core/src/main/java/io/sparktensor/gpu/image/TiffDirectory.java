package io.sparktensor.gpu.image;

import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TYPE_LONG;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TYPE_SHORT;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.LongStream;

/** The tags of a TIFF's only page, to be written behind its pixels. */
final class TiffDirectory {
  static final int HEADER_BYTES = 8;

  private static final short VERSION = 42;
  private static final int ENTRY_BYTES = 12;

  private final Map<Integer, long[]> tags = new TreeMap<>();

  /** A tag without values is left out. */
  void put(int tag, long... values) {
    if (values.length > 0) {
      tags.put(tag, values);
    }
  }

  /** Returns the most that {@link #write} needs behind the pixels. */
  int maxBytes() {
    int values = tags.values().stream().mapToInt(list -> list.length).sum();
    return 1 + tableBytes() + values * Integer.BYTES;
  }

  private int tableBytes() {
    return Short.BYTES + tags.size() * ENTRY_BYTES + Integer.BYTES;
  }

  /** Writes the file's header, and the tags from {@code end} on, in the buffer's byte order. */
  void write(ByteBuffer file, int end) {
    int start = end + end % 2;
    byte order = (byte) (file.order().equals(ByteOrder.LITTLE_ENDIAN) ? 'I' : 'M');
    file.position(0).put(order).put(order).putShort(VERSION).putInt(start);
    ByteBuffer lists = file.duplicate().order(file.order()).position(start + tableBytes());
    file.position(start).putShort((short) tags.size());
    tags.forEach((tag, values) -> writeEntry(tag, values, file, lists));
    file.putInt(0);
  }

  private static void writeEntry(int tag, long[] values, ByteBuffer table, ByteBuffer lists) {
    boolean wide = LongStream.of(values).anyMatch(value -> value > 0xffff);
    boolean inline = values.length <= (wide ? 1 : 2);
    int next = table.position() + ENTRY_BYTES;
    table.putShort((short) tag).putShort(wide ? TYPE_LONG : TYPE_SHORT).putInt(values.length);
    if (!inline) {
      table.putInt(lists.position());
    }
    ByteBuffer target = inline ? table : lists;
    for (long value : values) {
      if (wide) {
        target.putInt((int) value);
      } else {
        target.putShort((short) value);
      }
    }
    table.position(next);
  }
}
