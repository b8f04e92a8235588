package io.sparktensor.spark.format.zarr;

import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.format.UnsupportedFile;
import io.sparktensor.spark.format.store.ChunkedArray;
import io.sparktensor.spark.format.store.Elements;
import io.sparktensor.spark.format.store.Folder;
import io.sparktensor.spark.format.zarr.ArrayMetadata.Sharding;
import io.sparktensor.spark.format.zarr.ArrayMetadata.Storage;
import java.io.IOException;
import java.util.Arrays;

/** An open array. If it has shards, its chunks are those within them. */
final class ZarrArray implements ChunkedArray {
  private static final int MAX_SHARDINGS = 4;

  private final TensorType chunkType;
  private final byte[] fill;
  private final CodecChain codecs;
  private final ChunkFiles files;
  private final PackedChunks chunks;

  /** {@code path} is empty, or ends with a slash. */
  ZarrArray(Folder folder, String path, ArrayMetadata metadata) {
    DType dtype = metadata.header().dtype();
    Storage storage = metadata.storage();
    this.chunkType =
        ChunkedArray.chunkType(dtype, storage.chunks().stream().mapToLong(n -> n).toArray());
    this.fill = Elements.of(dtype, storage.fillBits());
    this.codecs = new CodecChain(storage.codecs(), chunkType.shape().toInts(), dtype.bytes());
    this.files = new ChunkFiles(folder, path, storage);
    if (storage.shardings().size() > MAX_SHARDINGS) {
      throw UnsupportedFile.of(
          "its shards nest %s deep; the limit is %s"
              .formatted(storage.shardings().size(), MAX_SHARDINGS));
    }
    PackedChunks inner = files;
    for (Sharding sharding : storage.shardings()) {
      inner = new ShardedChunks(inner, sharding);
    }
    this.chunks = inner;
  }

  @Override
  public TensorType chunkType() {
    return chunkType;
  }

  @Override
  public void read(long[] position, byte[] target) throws IOException {
    try {
      ByteSource packed = chunks.find(position);
      if (packed == null) {
        Elements.fill(target, fill);
      } else {
        codecs.unpack(packed, target);
      }
    } catch (TensorException e) {
      throw new TensorException(
          "chunk %s, in file %s: %s"
              .formatted(Arrays.toString(position), chunks.key(position), e.getMessage()),
          e);
    }
  }

  @Override
  public void close() {
    files.close();
  }
}
