package io.sparktensor.spark.format.zarr;

import io.sparktensor.gpu.bytes.ByteOrders;
import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.format.UnsupportedFile;
import io.sparktensor.spark.format.codec.Codec;
import io.sparktensor.spark.format.codec.Codecs;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Undoes the codecs of a chunk, or of a shard's index, the last one first. Not thread-safe. */
final class CodecChain {
  static final String BYTES = "bytes";
  static final String SHARDING = "sharding_indexed";
  static final String TRANSPOSE = "transpose";

  private static final int MAX_CODECS = 16;

  /** A compression adds at most this, and a quarter, to data that it cannot shrink. */
  private static final int FRAMING_BYTES = 1 << 12;

  /** The size of the data between two codecs. After a compression, only a bound is known. */
  private record Size(long bytes, boolean isExact) {
    void require(long actual) {
      if (isExact ? actual != bytes : actual > bytes) {
        throw new TensorException(
            "it holds %s bytes, where %s%s are expected"
                .formatted(actual, isExact ? "" : "at most ", bytes));
      }
    }
  }

  private record Step(Codec codec, Size unpacked) {}

  private final List<Step> steps = new ArrayList<>();

  /** Each step reads from one, and writes to the other. */
  private final byte[][] buffers = {{}, {}};

  // These describe what the codecs so far have made.
  private int[] shape;
  private int width;
  private Size size;
  private boolean isBytes;

  /** The caller has checked that a tensor can hold so many elements of {@code width} bytes. */
  CodecChain(List<Extension> codecs, int[] shape, int width) {
    if (codecs.size() > MAX_CODECS) {
      throw UnsupportedFile.of(
          "it has %s codecs; the limit is %s".formatted(codecs.size(), MAX_CODECS));
    }
    this.shape = shape;
    this.width = width;
    this.size = new Size(Arrays.stream(shape).reduce(width, Math::multiplyExact), true);
    codecs.forEach(this::add);
    if (!isBytes) {
      throw new TensorException("its codecs lack 'bytes'");
    }
  }

  private void add(Extension codec) {
    switch (codec.name()) {
      case TRANSPOSE -> addTranspose(codec);
      case BYTES -> addBytes(codec);
      case "blosc", "numcodecs.blosc" -> addCompression(codec, Codecs.BLOSC);
      case "gzip", "numcodecs.gzip" -> addCompression(codec, Codecs.GZIP);
      case "zstd", "numcodecs.zstd" -> addCompression(codec, Codecs.ZSTD);
      case "numcodecs.lz4" -> addCompression(codec, Codecs.LZ4);
      case "numcodecs.zlib" -> addCompression(codec, Codecs.ZLIB);
      case "crc32c", "numcodecs.crc32c" -> addChecksum(codec, Codecs.CRC32C);
      case "numcodecs.fletcher32" -> addChecksum(codec, Codecs.FLETCHER32);
      case "numcodecs.shuffle" -> addShuffle(codec);
      case "numcodecs.delta" -> addDelta(codec);
      case "numcodecs.bitround" -> {} // It rounds when it writes, and leaves nothing to undo.
      case SHARDING ->
          throw UnsupportedFile.of(
              "its codec '%s' cannot be read if other codecs pack whole shards"
                  .formatted(SHARDING));
      default -> throw codec.unknown("codec");
    }
  }

  private void addTranspose(Extension codec) {
    requirePlace(codec, !isBytes);
    Transpose transpose = new Transpose(codec, shape, width);
    shape = transpose.storedShape();
    addStep(transpose, size.bytes, true);
  }

  private void addBytes(Extension codec) {
    requirePlace(codec, !isBytes);
    isBytes = true;
    int swapped = width;
    if (swapped > 1
        && Fields.choice(codec.configuration(), "endian", "little", "big").equals("big")) {
      Codec swap =
          (packed, offset, length, target) -> {
            ByteOrders.swap(ByteBuffer.wrap(target).put(packed, offset, length).flip(), swapped);
            return length;
          };
      addStep(swap, size.bytes, true);
    }
  }

  private void addCompression(Extension codec, Codec decoder) {
    requirePlace(codec, isBytes);
    addStep(decoder, size.bytes + size.bytes / 4 + FRAMING_BYTES, false);
  }

  private void addChecksum(Extension codec, Codec decoder) {
    requirePlace(codec, isBytes);
    if (codec.configuration().path("location").asText().equals("start")) {
      throw UnsupportedFile.of(
          "its codec '%s' cannot be read with location 'start'".formatted(codec.name()));
    }
    addStep(decoder, size.bytes + Integer.BYTES, size.isExact);
  }

  private void addShuffle(Extension codec) {
    requirePlace(codec, isBytes);
    int elementBytes = codec.configuration().path("elementsize").asInt(width);
    addStep(Codecs.unshuffle(Math.max(1, elementBytes)), size.bytes, size.isExact);
  }

  /** Zarr 3 gives it elements, and Zarr 2 bytes. */
  private void addDelta(Extension codec) {
    Delta delta = Delta.of(codec.configuration());
    int sumBytes = delta.sums().bytes();
    requirePlace(codec, size.isExact && (isBytes ? size.bytes % sumBytes == 0 : sumBytes == width));
    width = delta.differences().bytes();
    addStep(delta, size.bytes / sumBytes * width, true);
  }

  private static void requirePlace(Extension codec, boolean suits) {
    if (!suits) {
      throw new TensorException(
          "its codec '%s' does not suit what comes before it".formatted(codec.name()));
    }
  }

  private void addStep(Codec codec, long packedBytes, boolean isExact) {
    steps.add(new Step(codec, size));
    size = new Size(packedBytes, isExact);
  }

  /** Returns how long the packed data is, or -1 if that depends on the data. */
  long packedBytes() {
    return size.isExact ? size.bytes : -1;
  }

  /** Fills {@code target}, which is as long as the elements. */
  void unpack(ByteSource packed, byte[] target) throws IOException {
    size.require(packed.size());
    byte[] input = output(steps.size(), packed.size(), target);
    int length = (int) packed.size();
    packed.read(0, ByteBuffer.wrap(input, 0, length));
    for (int left = steps.size() - 1; left >= 0; left--) {
      Step step = steps.get(left);
      byte[] output = output(left, step.unpacked.bytes, target);
      length = step.codec.decode(input, 0, length, output);
      step.unpacked.require(length);
      input = output;
    }
  }

  /** Returns where to put data that has {@code left} steps to go. */
  private byte[] output(int left, long bytes, byte[] target) {
    if (left == 0) {
      return target;
    }
    int turn = left % 2;
    if (buffers[turn].length < bytes) {
      if (bytes > TensorType.MAX_BYTES) {
        throw UnsupportedFile.of(
            "unpacking it takes %s bytes; the limit is %s".formatted(bytes, TensorType.MAX_BYTES));
      }
      UnsupportedFile.requireRoom(bytes + buffers[1 - turn].length, "unpacking it");
      // The margin serves the next chunks, which differ a little.
      buffers[turn] = new byte[(int) Math.min(bytes + bytes / 16, TensorType.MAX_BYTES)];
    }
    return buffers[turn];
  }
}
