package io.sparktensor.spark.format.hdf5;

import io.jhdf.object.message.FilterPipelineMessage;
import io.jhdf.object.message.FilterPipelineMessage.FilterInfo;
import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.format.UnsupportedFile;
import io.sparktensor.spark.format.codec.Codec;
import io.sparktensor.spark.format.codec.Codecs;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;

/** The steps that packed an array's chunks, and the buffers in which they are undone. */
final class Filters {
  private static final int MAX_FILTERS = 32;

  private static final Map<Integer, String> UNSUPPORTED =
      Map.of(
          4,
          "szip",
          5,
          "nbit",
          6,
          "scaleoffset",
          307,
          "bzip2",
          32008,
          "bitshuffle",
          32013,
          "zfp",
          32026,
          "blosc2");

  private final List<Codec> steps = new ArrayList<>();

  /** Room for a chunk that the steps so far have made larger. */
  private final int mostBytes;

  /** The steps write to these by turns. The first also takes the stored bytes. */
  private final byte[][] buffers = {new byte[0], new byte[0]};

  /** {@code messages} has one pipeline, or none. */
  Filters(List<ByteBuffer> messages, int chunkBytes) {
    for (ByteBuffer message : messages) {
      new FilterPipelineMessage(message, new BitSet())
          .getFilters()
          .forEach(filter -> steps.add(codec(filter)));
    }
    if (steps.size() > MAX_FILTERS) {
      throw new TensorException(
          "it has %s filters, but HDF5 allows %s".formatted(steps.size(), MAX_FILTERS));
    }
    this.mostBytes = (int) Math.min(TensorType.MAX_BYTES, chunkBytes + chunkBytes / 8L + 1024);
  }

  private static Codec codec(FilterInfo filter) {
    int id = filter.getId();
    return switch (id) {
      case 1 -> Codecs.ZLIB;
      case 2 -> Codecs.unshuffle(filter.getData()[0]);
      case 3 -> Codecs.FLETCHER32;
      case 32000 -> PluginCodecs::lzf;
      case 32001 -> Codecs.BLOSC;
      case 32004 -> PluginCodecs::lz4;
      case 32015 -> Codecs.ZSTD;
      default ->
          throw UnsupportedFile.of(
              "its filter %s%s is not supported; use gzip, shuffle, Fletcher32, LZF, Zstd, Blosc or LZ4"
                  .formatted(
                      id, UNSUPPORTED.containsKey(id) ? " (" + UNSUPPORTED.get(id) + ")" : ""));
    };
  }

  boolean isEmpty() {
    return steps.isEmpty();
  }

  /** {@code skipped} has a bit for each step that this chunk did not go through. */
  void unpack(ByteSource stored, int skipped, byte[] target) throws IOException {
    int last = Integer.numberOfTrailingZeros(~skipped);
    if (last >= steps.size()) {
      requireWhole(stored.size(), target);
      stored.read(0, ByteBuffer.wrap(target));
      return;
    }
    if (stored.size() > TensorType.MAX_BYTES) {
      throw new TensorException(
          "it is stored as %s bytes, but holds only %s".formatted(stored.size(), target.length));
    }
    int length = (int) stored.size();
    int turn = 0;
    // Spare room saves a new buffer for each chunk that is a little larger than the last.
    byte[] packed = buffer(turn, length, Math.min(mostBytes, 2L * length));
    stored.read(0, ByteBuffer.wrap(packed, 0, length));
    for (int step = steps.size() - 1; step >= last; step--) {
      if ((skipped >> step & 1) == 0) {
        turn = 1 - turn;
        byte[] unpacked = step == last ? target : buffer(turn, mostBytes, 0);
        length = steps.get(step).decode(packed, 0, length, unpacked);
        packed = unpacked;
      }
    }
    requireWhole(length, target);
  }

  private byte[] buffer(int turn, int least, long better) {
    if (buffers[turn].length < least) {
      UnsupportedFile.requireRoom(least, "unpacking it");
      buffers[turn] = new byte[(int) Math.max(least, better)];
    }
    return buffers[turn];
  }

  private static void requireWhole(long length, byte[] target) {
    if (length != target.length) {
      throw new TensorException("it holds %s bytes instead of %s".formatted(length, target.length));
    }
  }
}
