package io.sparktensor.spark.format;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/** Writes NumPy's files for tests, an element at a time and with the JDK's own ZIP writer. */
public final class NumpyFiles {
  private NumpyFiles() {}

  /** Returns seeded bytes. */
  public static byte[] noise(int length) {
    byte[] bytes = new byte[length];
    new Random(length).nextBytes(bytes);
    return bytes;
  }

  /** Returns a version 1 file with any header at all. */
  public static byte[] npy(String header, byte[] data) {
    byte[] text = (header + "\n").getBytes(StandardCharsets.ISO_8859_1);
    return ByteBuffer.allocate(10 + text.length + data.length)
        .order(ByteOrder.LITTLE_ENDIAN)
        .put(new byte[] {(byte) 0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0})
        .putShort((short) text.length)
        .put(text)
        .put(data)
        .array();
  }

  /** Returns a file of row-major, little-endian {@code values}, stored in the given layout. */
  public static byte[] npy(String descr, boolean fortran, byte[] values, int... shape) {
    int width = descr.charAt(2) - '0';
    byte[] stored = new byte[values.length];
    for (int element = 0; element < values.length / width; element++) {
      int place = fortran ? columnMajorPlace(element, shape) : element;
      for (int at = 0; at < width; at++) {
        int from = descr.startsWith(">") ? width - 1 - at : at;
        stored[place * width + at] = values[element * width + from];
      }
    }
    String lengths = Arrays.stream(shape).mapToObj(n -> n + ", ").collect(Collectors.joining());
    return npy(
        "{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }"
            .formatted(descr, fortran ? "True" : "False", lengths),
        stored);
  }

  private static int columnMajorPlace(int rowMajorPlace, int[] shape) {
    int rest = rowMajorPlace;
    int place = 0;
    for (int axis = shape.length - 1; axis >= 0; axis--) {
      place = place * shape[axis] + rest % shape[axis];
      rest /= shape[axis];
    }
    return place;
  }

  /** Returns an archive of these members, in the order of their names. */
  public static byte[] npz(boolean deflated, Map<String, byte[]> members) throws IOException {
    ByteArrayOutputStream file = new ByteArrayOutputStream();
    try (ZipOutputStream zip = new ZipOutputStream(file)) {
      zip.setLevel(1);
      for (Map.Entry<String, byte[]> member : new TreeMap<>(members).entrySet()) {
        ZipEntry entry = new ZipEntry(member.getKey());
        entry.setTime(0);
        if (!deflated) {
          CRC32 crc = new CRC32();
          crc.update(member.getValue());
          entry.setMethod(ZipEntry.STORED);
          entry.setSize(member.getValue().length);
          entry.setCrc(crc.getValue());
        }
        zip.putNextEntry(entry);
        zip.write(member.getValue());
      }
    }
    return file.toByteArray();
  }
}
