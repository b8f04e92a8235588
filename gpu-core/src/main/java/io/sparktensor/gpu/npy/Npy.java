package io.sparktensor.gpu.npy;

import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.kernels.TensorException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/** NumPy's {@code .npy}, versions 1 to 3: a magic string, a header of text, and the elements. */
public final class Npy {
  private static final byte[] MAGIC = {(byte) 0x93, 'N', 'U', 'M', 'P', 'Y'};
  private static final String SUFFIX = ".npy";
  private static final int MAX_HEADER_BYTES = 1 << 20;

  private Npy() {}

  public static boolean recognizes(ByteSource file) throws IOException {
    return file.startsWith(MAGIC);
  }

  /** Returns the name that a file's array would have inside a {@code .npz}. */
  public static String arrayName(String fileName) {
    int stem = fileName.length() - SUFFIX.length();
    return fileName.regionMatches(/* ignoreCase= */ true, stem, SUFFIX, 0, SUFFIX.length())
        ? fileName.substring(0, stem)
        : fileName;
  }

  /** Reads the header, strictly from front to back. The result takes {@code source}. */
  public static StoredArray read(ByteSource source) throws IOException {
    if (!recognizes(source)) {
      throw new TensorException("not a .npy array; option name picks the arrays to read");
    }
    ByteBuffer version = headerPart(source, MAGIC.length, 2);
    int major = Byte.toUnsignedInt(version.get());
    int minor = Byte.toUnsignedInt(version.get());
    if (major < 1 || major > 3 || minor != 0) {
      throw new TensorException(
          ".npy version %s.%s is unknown; 1.0, 2.0 and 3.0 can be read".formatted(major, minor));
    }
    int lengthBytes = major == 1 ? Short.BYTES : Integer.BYTES;
    ByteBuffer field = headerPart(source, MAGIC.length + 2, lengthBytes);
    long length =
        major == 1 ? Short.toUnsignedInt(field.getShort()) : Integer.toUnsignedLong(field.getInt());
    if (length > MAX_HEADER_BYTES) {
      throw new TensorException(
          "a header of %s bytes is past the limit of %s".formatted(length, MAX_HEADER_BYTES));
    }
    int start = MAGIC.length + 2 + lengthBytes;
    // Version 3 is UTF-8 only for the sake of field names, and arrays with fields are refused.
    byte[] text = headerPart(source, start, (int) length).array();
    NpyHeader header = NpyHeader.parse(new String(text, StandardCharsets.ISO_8859_1));
    return new StoredArray(
        header.dtype(),
        header.shape(),
        header.byteOrder(),
        header.fortranOrder(),
        source,
        start + length);
  }

  private static ByteBuffer headerPart(ByteSource source, int start, int length)
      throws IOException {
    if (start + length > source.size()) {
      throw new TensorException(
          "the header needs %s bytes, but there are only %s; is the file cut short?"
              .formatted(start + length, source.size()));
    }
    return source.read(start, length);
  }
}
