package io.sparktensor.spark.format;

import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.gpu.memory.Heap;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.TensorType;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.commons.compress.archivers.tar.TarUtils;
import org.jspecify.annotations.Nullable;

/**
 * Reads a WebDataset shard from start to end: a tar file, perhaps gzipped, in which neighbouring
 * members that share a key are one sample. A key runs to the first dot of the file's name.
 */
public final class Shard implements Closeable {
  /**
   * {@code members} has every extension, in lower case, and the bytes of those that were wanted.
   */
  public record Sample(String key, Map<String, byte[]> members) {}

  public static final int BLOCK_BYTES = 512;
  private static final int READ_AHEAD_BYTES = 1 << 20;
  private static final byte[] GZIP = {0x1f, (byte) 0x8b};
  private static final byte[] UNWANTED = {};

  /** Python's tarfile pads an archive without members to this size. */
  private static final int LONGEST_EMPTY = 10_240;

  private final InputStream bytes;
  private final TarArchiveInputStream tar;
  private final Predicate<String> isWanted;
  private @Nullable TarArchiveEntry member;
  private boolean started;

  /** Borrows {@code file}. */
  public Shard(ByteSource file, Predicate<String> isWanted) throws IOException {
    this.bytes = open(file, READ_AHEAD_BYTES);
    this.tar = new TarArchiveInputStream(bytes, StandardCharsets.UTF_8.name());
    this.isWanted = isWanted;
  }

  private static InputStream open(ByteSource file, int ahead) throws IOException {
    InputStream stored = SourceStream.buffered(file, 0, file.size(), ahead);
    return file.startsWith(GZIP) ? new GZIPInputStream(stored, Math.min(ahead, 1 << 16)) : stored;
  }

  public static boolean recognizes(ByteSource file) throws IOException {
    try (InputStream start = open(file, BLOCK_BYTES)) {
      byte[] header = start.readNBytes(BLOCK_BYTES);
      boolean isEmpty =
          header.length == BLOCK_BYTES
              && isBlank(header)
              && file.size() <= LONGEST_EMPTY
              && (file.startsWith(GZIP) || file.size() % (2 * BLOCK_BYTES) == 0);
      return isEmpty
          || (header.length == BLOCK_BYTES
              && TarArchiveInputStream.matches(header, header.length)
              && TarUtils.verifyCheckSum(header));
    } catch (ZipException | EOFException | IllegalArgumentException notATar) {
      return false;
    } catch (UncheckedIOException e) {
      throw e.getCause();
    }
  }

  private static boolean isBlank(byte[] bytes) {
    return Arrays.equals(bytes, new byte[bytes.length]);
  }

  /** Returns null at the end. */
  public @Nullable Sample next() throws IOException {
    try {
      if (!started) {
        started = true;
        member = nextMember();
      }
      return member == null ? null : readSample(key(member));
    } catch (TensorException e) {
      throw e;
    } catch (IOException | IllegalArgumentException e) {
      throw new TensorException("the tar file is damaged or cut short: " + e.getMessage(), e);
    } catch (UncheckedIOException e) {
      throw e.getCause();
    }
  }

  private Sample readSample(String key) throws IOException {
    Map<String, byte[]> members = new LinkedHashMap<>();
    for (; member != null && key(member).equals(key); member = nextMember()) {
      String extension = member.getName().substring(key.length() + 1).toLowerCase(Locale.ROOT);
      if (members.put(extension, isWanted.test(extension) ? read(member) : UNWANTED) != null) {
        throw new TensorException("it holds '%s' twice".formatted(member.getName()));
      }
    }
    return new Sample(key, members);
  }

  private byte[] read(TarArchiveEntry entry) throws IOException {
    if (entry.isLink() || entry.isSymbolicLink()) {
      throw new TensorException(
          "'%s' is a link; make the shard with tar --dereference --hard-dereference"
              .formatted(entry.getName()));
    }
    Heap.require(entry.getRealSize(), "'" + entry.getName() + "'");
    if (entry.getRealSize() > TensorType.MAX_BYTES) {
      throw new TensorException(
          "'%s' has %s bytes, past the limit of 2 GiB"
              .formatted(entry.getName(), entry.getRealSize()));
    }
    // This takes memory only as bytes arrive, whatever the header claims.
    return tar.readNBytes((int) entry.getRealSize());
  }

  private static String key(TarArchiveEntry entry) {
    String name = entry.getName();
    return name.substring(0, name.indexOf('.', name.lastIndexOf('/') + 1));
  }

  /**
   * Passes over folders, files without an extension, and hidden files such as those that macOS
   * adds.
   */
  private @Nullable TarArchiveEntry nextMember() throws IOException {
    while (true) {
      if (tar.getCurrentEntry() != null) {
        tar.transferTo(OutputStream.nullOutputStream());
      }
      long end = tar.getBytesRead() + (-tar.getBytesRead() & (BLOCK_BYTES - 1));
      TarArchiveEntry entry = (TarArchiveEntry) tar.getNextEntry();
      if (entry == null) {
        if (tar.getBytesRead() < end + BLOCK_BYTES) {
          throw new EOFException("it lacks its end marker");
        }
        // Reading on also makes a gzip stream check its checksum.
        if (!isBlank(bytes.readNBytes(READ_AHEAD_BYTES))) {
          throw new IOException("more follows its end marker; join shards with tar --concatenate");
        }
        return null;
      }
      if (!entry.isCheckSumOK()) {
        throw new IOException("the header of '" + entry.getName() + "' has a wrong checksum");
      }
      String file = entry.getName().substring(entry.getName().lastIndexOf('/') + 1);
      if (!entry.isDirectory() && file.indexOf('.') > 0 && !file.endsWith(".")) {
        return entry;
      }
    }
  }

  @Override
  public void close() throws IOException {
    tar.close();
  }
}
