package io.sparktensor.gpu.image;

import static io.sparktensor.gpu.image.ImageFormat.TIFF;
import static java.util.Map.entry;

import com.github.luben.zstd.RecyclingBufferPool;
import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import java.util.zip.Inflater;
import java.util.zip.InflaterInputStream;
import org.tukaani.xz.BasicArrayCache;
import org.tukaani.xz.SingleXZInputStream;

/** The ways of compressing a TIFF's strips or tiles that can be read. */
enum TiffCompression {
  NONE,
  LZW,
  DEFLATE,
  PACKBITS,
  ZSTD,
  LZMA,
  JPEG,
  WEBP,
  CCITT,
  OLD_JPEG;

  private static final Map<Long, String> REFUSED =
      Map.ofEntries(
          entry(32766L, "NeXT"),
          entry(32771L, "word-aligned CCITT"),
          entry(32809L, "ThunderScan"),
          entry(32909L, "PixarLog"),
          entry(33003L, "JPEG 2000"),
          entry(33004L, "JPEG 2000"),
          entry(33005L, "JPEG 2000"),
          entry(34661L, "JBIG"),
          entry(34676L, "SGILog"),
          entry(34677L, "SGILog"),
          entry(34712L, "JPEG 2000"),
          entry(34887L, "LERC"),
          entry(34892L, "DNG's lossy JPEG"),
          entry(34933L, "PNG"),
          entry(22610L, "JPEG XR"),
          entry(34934L, "JPEG XR"),
          entry(50002L, "JPEG XL"),
          entry(52546L, "JPEG XL"));

  /** The dictionary of the highest preset takes 64 MiB. */
  private static final int MAX_LZMA_KIB = 65 << 10;

  private static final int INFLATER_BYTES = 32 << 10;

  static TiffCompression of(long code) {
    return switch ((int) code) {
      case Tiff.UNCOMPRESSED -> NONE;
      case 2, 3, 4 -> CCITT;
      case 5 -> LZW;
      case 6 -> OLD_JPEG;
      case 7 -> JPEG;
      case 8, 32946 -> DEFLATE;
      case 32773 -> PACKBITS;
      case 34925 -> LZMA;
      case 34926, 50000 -> ZSTD;
      case 34927, 50001 -> WEBP;
      default ->
          throw TIFF.unsupported(
              REFUSED.containsKey(code)
                  ? REFUSED.get(code) + " compression"
                  : "compression " + code);
    };
  }

  /** Tells whether a strip or tile is an image file, with a size and bands of its own. */
  boolean holdsImages() {
    return this == JPEG || this == WEBP;
  }

  /** Puts the first {@code length} bytes of what was compressed in {@code plain}. */
  void decompress(byte[] stored, int storedBytes, byte[] plain, int length) throws IOException {
    int found =
        this == LZW
            ? new Lzw().decodeTiff(stored, storedBytes, plain, length)
            : readStream(new ByteArrayInputStream(stored, 0, storedBytes), plain, length);
    if (found < length) {
      throw TIFF.damaged("a strip or tile holds %s of its %s bytes".formatted(found, length));
    }
  }

  private int readStream(InputStream stored, byte[] plain, int length) throws IOException {
    try (InputStream stream = open(stored)) {
      int found = stream.readNBytes(plain, 0, length);
      try {
        stream.read(); // so that it reaches its checksum
      } catch (EOFException unfinished) {
        // Some writers leave it out.
      }
      return found;
    }
  }

  private InputStream open(InputStream stored) throws IOException {
    return switch (this) {
      case DEFLATE -> inflating(stored);
      case PACKBITS -> TiffImageIo.packBits(stored);
      case ZSTD -> new ZstdInputStreamNoFinalizer(stored, RecyclingBufferPool.INSTANCE);
      case LZMA -> new SingleXZInputStream(stored, MAX_LZMA_KIB, BasicArrayCache.getInstance());
      default -> throw new IllegalStateException(this + " is not a stream of bytes");
    };
  }

  /** The JDK's own buffer is too short for zlib's fast loop. */
  private static InputStream inflating(InputStream stored) throws IOException {
    int buffer = Math.max(1, Math.min(stored.available(), INFLATER_BYTES));
    return new InflaterInputStream(stored, new Inflater(), buffer) {
      @Override
      public void close() {
        inf.end();
      }
    };
  }
}
