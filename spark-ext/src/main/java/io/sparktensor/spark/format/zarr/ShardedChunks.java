package io.sparktensor.spark.format.zarr;

import io.sparktensor.gpu.bytes.ByteSlice;
import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.UnsupportedFile;
import io.sparktensor.spark.format.store.Elements;
import io.sparktensor.spark.format.zarr.ArrayMetadata.Sharding;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The chunks within shards. A shard's index has an offset and a length for each of its chunks. */
final class ShardedChunks implements PackedChunks {
  private static final int MAX_CHUNKS = 1 << 22;
  private static final int ENTRY_BYTES = 2 * Long.BYTES;
  private static final int KEPT_BYTES = 8 << 20;
  private static final int MAX_KEPT = 4096;

  /** The offset and the length of a chunk that was never written. */
  private static final long ABSENT = -1;

  private static final byte[] NO_SHARD = {};

  private final PackedChunks shards;
  private final Sharding sharding;
  private final int indexBytes;
  private final CodecChain indexCodecs;

  /** By the shard's position. The one used last comes last. */
  private final Map<List<Long>, byte[]> indexes = new LinkedHashMap<>(16, 0.75f, true);

  ShardedChunks(PackedChunks shards, Sharding sharding) {
    this.shards = shards;
    this.sharding = sharding;
    double count = sharding.counts().stream().mapToDouble(n -> n).reduce(1, (a, b) -> a * b);
    if (count > MAX_CHUNKS) {
      throw UnsupportedFile.of(
          "a shard has %s chunks along its axes; the limit is %s in all"
              .formatted(sharding.counts(), MAX_CHUNKS));
    }
    this.indexBytes = (int) (count * ENTRY_BYTES);
    UnsupportedFile.requireRoom(indexBytes, "a shard's index");
    int[] shape =
        Stream.concat(sharding.counts().stream(), Stream.of(2L)).mapToInt(Long::intValue).toArray();
    this.indexCodecs = new CodecChain(sharding.indexCodecs(), shape, Long.BYTES);
    if (indexCodecs.packedBytes() < 0) {
      throw new TensorException("its index_codecs compress, so a shard's index has no fixed size");
    }
  }

  @Override
  public @Nullable ByteSource find(long[] position) throws IOException {
    long[] shardPosition = shardOf(position);
    ByteBuffer index = Elements.wrap(index(shardPosition));
    if (!index.hasRemaining()) {
      return null;
    }
    long entry = 0;
    for (int axis = 0; axis < position.length; axis++) {
      long count = sharding.counts().get(axis);
      entry = entry * count + position[sharding.axes().get(axis)] % count;
    }
    long offset = index.position((int) entry * ENTRY_BYTES).getLong();
    long length = index.getLong();
    if (offset == ABSENT && length == ABSENT) {
      return null;
    }
    ByteSource shard = shards.find(shardPosition);
    if (shard == null) {
      throw new TensorException("the shard was deleted while it was read");
    }
    if (offset < 0 || length < 0 || length > shard.size() - offset) {
      throw new TensorException(
          "the index puts %s bytes at offset %s, but the shard has %s; is it cut short?"
              .formatted(
                  Long.toUnsignedString(length), Long.toUnsignedString(offset), shard.size()));
    }
    return new ByteSlice(shard, offset, length);
  }

  private byte[] index(long[] shardPosition) throws IOException {
    List<Long> key = Arrays.stream(shardPosition).boxed().toList();
    byte[] index = indexes.get(key);
    if (index == null) {
      if (indexes.size() > Math.min(MAX_KEPT, KEPT_BYTES / indexBytes)) {
        indexes.remove(indexes.keySet().iterator().next());
      }
      ByteSource shard = shards.find(shardPosition);
      index = shard == null ? NO_SHARD : readIndex(shard);
      indexes.put(key, index);
    }
    return index;
  }

  private byte[] readIndex(ByteSource shard) throws IOException {
    long length = indexCodecs.packedBytes();
    if (length > shard.size()) {
      throw new TensorException(
          "the shard has %s bytes, but its index takes %s; is it cut short?"
              .formatted(shard.size(), length));
    }
    byte[] index = new byte[indexBytes];
    long start = sharding.indexIsFirst() ? 0 : shard.size() - length;
    try {
      indexCodecs.unpack(new ByteSlice(shard, start, length), index);
    } catch (TensorException e) {
      throw new TensorException("the shard's index: " + e.getMessage(), e);
    }
    return index;
  }

  private long[] shardOf(long[] position) {
    long[] shard = position.clone();
    for (int axis = 0; axis < shard.length; axis++) {
      shard[sharding.axes().get(axis)] /= sharding.counts().get(axis);
    }
    return shard;
  }

  @Override
  public String key(long[] position) {
    return shards.key(shardOf(position));
  }
}
