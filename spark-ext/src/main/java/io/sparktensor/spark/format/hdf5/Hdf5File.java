package io.sparktensor.spark.format.hdf5;

import io.jhdf.Superblock;
import io.jhdf.SymbolTableEntry;
import io.jhdf.Utils;
import io.jhdf.checksum.ChecksumUtils;
import io.jhdf.exceptions.HdfException;
import io.jhdf.storage.HdfBackingStorage;
import io.sparktensor.gpu.bytes.ByteSlice;
import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.UnsupportedFile;
import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A file's bytes by address, for jHDF and for us. Every read is checked against the file's size
 * before it takes memory. A failure of the source is unchecked until {@link #parse} restores it.
 */
final class Hdf5File implements HdfBackingStorage {
  static final int CHECKSUM_BYTES = 4;

  private static final byte[] SIGNATURE = {(byte) 0x89, 'H', 'D', 'F', '\r', '\n', 0x1A, '\n'};
  private static final int SMALLEST_USER_BLOCK = 512;
  private static final int SUPERBLOCK_BYTES = 128;
  private static final int MAX_BLOCK_BYTES = 256 << 20;
  private static final int CACHE_BYTES = 4 << 20;

  /** What keeping a block costs beyond its bytes. */
  private static final int CACHE_ENTRY_BYTES = 160;

  /** All but the user block, since addresses count from the superblock. */
  final ByteSource source;

  private final Superblock superblock;

  private record Range(long address, long length, String signature) {}

  /** The least recently used comes first. */
  private final Map<Range, ByteBuffer> cache = new LinkedHashMap<>(16, 0.75f, true);

  private long cachedBytes;

  /** Borrows {@code file}. */
  Hdf5File(ByteSource file) throws IOException {
    long start = superblockPosition(file);
    if (start < 0) {
      throw new TensorException("it has no HDF5 signature");
    }
    this.source = new ByteSlice(file, start, file.size() - start);
    ByteBuffer head = source.read(0, (int) Math.min(SUPERBLOCK_BYTES, source.size()));
    this.superblock = parse(() -> Superblock.readSuperblock(head));
    // jHDF takes the one for the other.
    if (superblock.getSizeOfOffsets() != superblock.getSizeOfLengths()) {
      throw UnsupportedFile.of(
          "its addresses have %s bytes and its lengths %s, which is not supported"
              .formatted(superblock.getSizeOfOffsets(), superblock.getSizeOfLengths()));
    }
    long declared = superblock.getEndOfFileAddress() - superblock.getBaseAddressByte();
    if (declared > source.size()) {
      throw new TensorException(
          "the HDF5 superblock declares %s bytes, but the file has %s; is it cut short?"
              .formatted(start + declared, file.size()));
    }
  }

  /** Returns -1 if there is none. */
  static long superblockPosition(ByteSource file) throws IOException {
    for (long at = 0;
        at + SIGNATURE.length <= file.size();
        at = Math.max(SMALLEST_USER_BLOCK, 2 * at)) {
      if (Arrays.equals(file.read(at, SIGNATURE.length).array(), SIGNATURE)) {
        return at;
      }
    }
    return -1;
  }

  /** Turns what a parser throws at damage into our errors, and lets the source's own pass. */
  static <T extends @Nullable Object> T parse(Supplier<T> parser) throws IOException {
    try {
      return translated(parser);
    } catch (SourceFailure e) {
      if (e.getCause() instanceof IOException failure) {
        throw failure;
      }
      throw (RuntimeException) Objects.requireNonNull(e.getCause());
    }
  }

  /** Within {@link #parse}, turns damage into our errors at once. */
  static <T extends @Nullable Object> T translated(Supplier<T> parser) {
    try {
      return parser.get();
    } catch (HdfException
        | IllegalArgumentException
        | IllegalStateException
        | IndexOutOfBoundsException
        | BufferUnderflowException
        | ArithmeticException
        | NegativeArraySizeException e) {
      Throwable cause = e;
      while (cause instanceof HdfException && cause.getCause() != null) {
        cause = cause.getCause();
      }
      if (cause instanceof SourceFailure failure) {
        throw failure;
      }
      if (cause instanceof TensorException ours) {
        throw ours;
      }
      String reason =
          cause instanceof HdfException ? cause.getMessage() : "a field is out of range";
      throw new TensorException("the HDF5 metadata is damaged: " + reason, e);
    }
  }

  /** Within {@link #parse}, reads a part whose damage must not block the rest. */
  static <T> T parseOr(T otherwise, Supplier<T> parser) {
    try {
      return translated(parser);
    } catch (TensorException e) {
      return otherwise;
    }
  }

  /** Carries what the source threw past jHDF, so that it is not taken for damage. */
  private static final class SourceFailure extends IllegalStateException {
    private static final long serialVersionUID = 1L;

    SourceFailure(Exception cause) {
      super(cause);
    }
  }

  static TensorException damaged(String what, long address) {
    return new TensorException(
        "the HDF5 metadata is damaged: %s, at address %s".formatted(what, address));
  }

  long rootAddress() {
    return superblock instanceof Superblock.SuperblockV0V1 old
        ? new SymbolTableEntry(this, old.getRootGroupSymbolTableAddress()).getObjectHeaderAddress()
        : ((Superblock.SuperblockV2V3) superblock).getRootGroupObjectHeaderAddress();
  }

  void requireRange(long address, long length) {
    if (address < 0 || length < 0 || length > size() - address) {
      throw new TensorException(
          "the metadata puts %s bytes at address %s, but the file has %s"
              .formatted(length, address, size()));
    }
  }

  /** Returns a block that starts with {@code signature}, positioned after that. */
  ByteBuffer signed(long address, long length, String signature) {
    return block(address, length, signature, bytes -> {});
  }

  /** As {@link #signed}, for {@code length} bytes that are followed by their checksum. */
  ByteBuffer checksummed(long address, long length, String signature) {
    return block(
            address,
            length + CHECKSUM_BYTES,
            signature,
            bytes ->
                requireChecksum(bytes.slice(0, (int) length), bytes.getInt((int) length), address))
        .limit((int) length);
  }

  static void requireChecksum(ByteBuffer bytes, int checksum, long address) {
    if (ChecksumUtils.checksum(bytes.order(ByteOrder.LITTLE_ENDIAN)) != checksum) {
      throw damaged("a block does not match its checksum", address);
    }
  }

  /** As {@link #signed}. The check runs only when the block is not in the cache. */
  ByteBuffer block(long address, long length, String signature, Consumer<ByteBuffer> check) {
    Range range = new Range(address, length, signature);
    ByteBuffer bytes = cache.get(range);
    if (bytes == null) {
      bytes = load(address, length);
      if (!bytes.slice(0, signature.length()).equals(StandardCharsets.US_ASCII.encode(signature))) {
        throw damaged("the signature %s is missing".formatted(signature), address);
      }
      check.accept(bytes);
      for (Iterator<Range> oldest = cache.keySet().iterator();
          cachedBytes > CACHE_BYTES;
          oldest.remove()) {
        cachedBytes -= oldest.next().length + CACHE_ENTRY_BYTES;
      }
      cache.put(range, bytes);
      cachedBytes += length + CACHE_ENTRY_BYTES;
    }
    return bytes.duplicate().order(ByteOrder.LITTLE_ENDIAN).position(signature.length());
  }

  /** Takes an address from the buffer. One that is not set is -1. */
  long address(ByteBuffer bytes) {
    return address(Utils.readBytesAsUnsignedLong(bytes, getSizeOfOffsets()));
  }

  /** Returns -1 for an address that is not set, which has all its bits set. */
  long address(long stored) {
    return stored == allBits(getSizeOfOffsets()) ? -1 : stored;
  }

  boolean isUnlimited(long maxLength) {
    return maxLength == allBits(getSizeOfLengths());
  }

  private static long allBits(int bytes) {
    return -1L >>> (Long.SIZE - Byte.SIZE * bytes);
  }

  long length(ByteBuffer bytes) {
    return Utils.readBytesAsUnsignedLong(bytes, getSizeOfLengths());
  }

  @Override
  public ByteBuffer map(long address, long length) {
    return signed(address, length, "");
  }

  private ByteBuffer load(long address, long length) {
    requireRange(address, length);
    if (length > MAX_BLOCK_BYTES) {
      throw UnsupportedFile.of(
          "a block of metadata has %s bytes; the limit is %s".formatted(length, MAX_BLOCK_BYTES));
    }
    UnsupportedFile.requireRoom(length, "a block of metadata");
    try {
      return source.read(address, (int) length);
    } catch (IOException | RuntimeException e) {
      throw new SourceFailure(e);
    }
  }

  @Override
  public ByteBuffer readBufferFromAddress(long address, int length) {
    return map(address, length);
  }

  @Override
  public ByteBuffer mapNoOffset(long address, long length) {
    return map(address, length);
  }

  @Override
  public long getUserBlockSize() {
    return 0;
  }

  @Override
  public Superblock getSuperblock() {
    return superblock;
  }

  @Override
  public FileChannel getFileChannel() {
    throw new UnsupportedOperationException("the file may not be local");
  }

  @Override
  public int getSizeOfOffsets() {
    return superblock.getSizeOfOffsets();
  }

  @Override
  public int getSizeOfLengths() {
    return superblock.getSizeOfLengths();
  }

  @Override
  public long size() {
    return source.size();
  }

  @Override
  public boolean inMemory() {
    return false;
  }

  @Override
  public void close() {}
}
