package io.sparktensor.spark.format.write;

import io.sparktensor.kernels.TensorException;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.regex.Pattern;
import java.util.zip.CRC32;
import java.util.zip.CheckedOutputStream;
import org.apache.commons.compress.archivers.zip.ZipArchiveEntry;
import org.apache.commons.compress.archivers.zip.ZipArchiveOutputStream;

/** An npz file as {@code numpy.savez} writes it: a ZIP of npy files that are not compressed. */
public final class NpzEncoding {
  /** What would lead out of the folder when unzipped, and what ZIP readers rewrite or cut off. */
  private static final Pattern UNSAFE_NAME = Pattern.compile("^/|(^|/)\\.\\./|[\\\\\\x00]");

  /** The same as an npy header's, so that the elements can be memory-mapped. */
  private static final int ALIGNMENT = 64;

  private NpzEncoding() {}

  public static void checkName(String name) {
    if (UNSAFE_NAME.matcher(name).find()) {
      throw new TensorException(
          "a name in an npz file cannot start with /, or hold ../, a backslash or a zero byte;"
              + " rename the column");
    }
  }

  /** Takes {@code output}. */
  public static void write(List<OutputArray> arrays, OutputStream output) throws IOException {
    try (ZipArchiveOutputStream zip = new ZipArchiveOutputStream(output)) {
      for (OutputArray array : arrays) {
        zip.putArchiveEntry(entry(array));
        NpyEncoding.write(array, zip);
        zip.closeArchiveEntry();
      }
    }
  }

  /** The output cannot seek, so the size and the checksum must be known before the bytes. */
  private static ZipArchiveEntry entry(OutputArray array) throws IOException {
    CRC32 checksum = new CRC32();
    NpyEncoding.write(array, new CheckedOutputStream(OutputStream.nullOutputStream(), checksum));
    ZipArchiveEntry entry = new ZipArchiveEntry(array.name() + ".npy");
    entry.setMethod(ZipArchiveEntry.STORED);
    entry.setSize(NpyEncoding.header(array.dtype(), array.shape()).length + array.bytes());
    entry.setCrc(checksum.getValue());
    entry.setAlignment(ALIGNMENT);
    return entry;
  }
}
