package io.sparktensor.spark.format.write;

import io.sparktensor.gpu.npy.NpyEncoding;
import io.sparktensor.kernels.TensorException;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.regex.Pattern;
import java.util.zip.CRC32;
import java.util.zip.CheckedOutputStream;
import org.apache.commons.compress.archivers.zip.Zip64Mode;
import org.apache.commons.compress.archivers.zip.ZipArchiveEntry;
import org.apache.commons.compress.archivers.zip.ZipArchiveOutputStream;

/** An npz file as {@code numpy.savez} or {@code savez_compressed} writes it: a ZIP of npy files. */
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
  public static void write(List<OutputArray> arrays, Compression compression, OutputStream output)
      throws IOException {
    try (ZipArchiveOutputStream zip = new ZipArchiveOutputStream(output)) {
      boolean deflates = compression == Compression.DEFLATE;
      if (deflates && arrays.stream().anyMatch(array -> array.bytes() > Integer.MAX_VALUE)) {
        // Whether the deflated size needs 64 bits is known only when it is too late.
        zip.setUseZip64(Zip64Mode.Always);
      }
      for (OutputArray array : arrays) {
        zip.putArchiveEntry(deflates ? entry(array, ZipArchiveEntry.DEFLATED) : stored(array));
        array.writeNpy(zip);
        zip.closeArchiveEntry();
      }
    }
  }

  private static ZipArchiveEntry entry(OutputArray array, int method) {
    ZipArchiveEntry entry = new ZipArchiveEntry(array.name() + ".npy");
    entry.setMethod(method);
    return entry;
  }

  /** The output cannot seek, so the size and the checksum must be known before the bytes. */
  private static ZipArchiveEntry stored(OutputArray array) throws IOException {
    CRC32 checksum = new CRC32();
    array.writeNpy(new CheckedOutputStream(OutputStream.nullOutputStream(), checksum));
    ZipArchiveEntry entry = entry(array, ZipArchiveEntry.STORED);
    entry.setSize(NpyEncoding.header(array.dtype(), array.shape()).length + array.bytes());
    entry.setCrc(checksum.getValue());
    entry.setAlignment(ALIGNMENT);
    return entry;
  }
}
