package io.sparktensor.spark.format;

import com.twelvemonkeys.imageio.metadata.Entry;
import io.sparktensor.gpu.bytes.ByteSlice;
import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.gpu.npy.Npy;
import io.sparktensor.gpu.npy.StoredArray;
import io.sparktensor.kernels.TensorException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.zip.ZipEntry;
import org.apache.commons.compress.archivers.zip.ZipArchiveEntry;
import org.apache.commons.compress.archivers.zip.ZipFile;

/** NumPy's {@code .npz}: a ZIP archive with a {@code .npy} for each array. */
final class Npz implements ArrayFile {
  private static final byte[] FIRST_MEMBER = {'P', 'K', 3, 4};
  private static final byte[] END = {'P', 'K', 5, 6};
  private static final byte[] ZIP64_END = {'P', 'K', 6, 6};

  private final ByteSource file;
  private final ZipFile zip;

  Npz(ByteSource file) throws IOException {
    this.file = file;
    SourceChannel channel = new SourceChannel(file);
    try {
      // Otherwise every task would visit every member, not only those it reads.
      this.zip =
          ZipFile.builder().setSeekableByteChannel(channel).setIgnoreLocalFileHeader(true).get();
    } catch (UncheckedIOException e) {
      throw e.getCause();
    } catch (IOException | IllegalArgumentException e) {
      throw new TensorException(
          "the .npz has no sound ZIP directory at its end; is the file cut short?", e);
    }
    // The library takes any signature but a member's for the directory's end, and stops just past
    // it. So a damaged directory would lose arrays without a word.
    byte[] last = file.read(channel.position() - END.length, END.length).array();
    if (!Arrays.equals(last, END) && !Arrays.equals(last, ZIP64_END)) {
      zip.close();
      throw new TensorException("the ZIP directory is damaged before byte " + channel.position());
    }
  }

  static boolean recognizes(ByteSource file) throws IOException {
    return file.startsWith(FIRST_MEMBER) || file.startsWith(END);
  }

  @Override
  public List<Entry> entries() {
    List<Entry> entries = new ArrayList<>();
    for (ZipArchiveEntry member : Collections.list(zip.getEntries())) {
      // The Finder adds __MACOSX when it zips a folder of arrays.
      if ((member.isDirectory() && member.getSize() == 0)
          || member.getName().startsWith("__MACOSX/")) {
        continue;
      }
      requireInFile(member, member.getLocalHeaderOffset());
      entries.add(
          new Entry(
              Npy.arrayName(member.getName()),
              member.getLocalHeaderOffset(),
              Math.max(1, member.getCompressedSize()),
              () -> open(member)));
    }
    return entries;
  }

  private StoredArray open(ZipArchiveEntry member) throws IOException {
    if (member.getGeneralPurposeBit().usesEncryption()) {
      throw new TensorException("the array is encrypted");
    }
    ByteSource raw = new ByteSlice(file, dataOffset(member), member.getCompressedSize());
    ByteSource plain =
        switch (member.getMethod()) {
          case ZipEntry.STORED -> raw;
          case ZipEntry.DEFLATED ->
              new DecompressedSource(
                  raw, DecompressedSource.Decompressor.DEFLATE, member.getSize());
          default ->
              throw new TensorException(
                  "ZIP compression method %s cannot be read; use numpy.savez or savez_compressed"
                      .formatted(member.getMethod()));
        };
    try (Scope scope = new Scope()) {
      StoredArray array = Npy.read(scope.own(new ChecksummedSource(plain, member.getCrc())));
      scope.release();
      return array;
    }
  }

  private long dataOffset(ZipArchiveEntry member) throws IOException {
    try {
      // Opening the stream is what makes the library read the member's own header.
      zip.getRawInputStream(member).close();
    } catch (UncheckedIOException e) {
      throw e.getCause();
    } catch (IOException | IllegalArgumentException e) {
      throw new TensorException("the ZIP header is damaged: " + e.getMessage(), e);
    }
    requireInFile(member, member.getDataOffset());
    return member.getDataOffset();
  }

  private void requireInFile(ZipArchiveEntry member, long start) {
    if (start < 0 || start >= file.size() || member.getCompressedSize() > file.size() - start) {
      throw new TensorException(
          "the archive declares %s bytes for '%s' at byte %s, but the file has only %s"
              .formatted(member.getCompressedSize(), member.getName(), start, file.size()));
    }
  }

  @Override
  public void close() throws IOException {
    zip.close();
  }
}
