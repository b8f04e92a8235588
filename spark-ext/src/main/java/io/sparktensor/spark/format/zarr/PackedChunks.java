package io.sparktensor.spark.format.zarr;

import io.sparktensor.gpu.bytes.ByteSource;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Finds the bytes of a chunk, or of a shard, by its position in their grid. */
interface PackedChunks {
  /** Lends the bytes until the next call. Returns null if they were never written. */
  @Nullable ByteSource find(long[] position) throws IOException;

  /** Returns the key of the file that holds them, for errors. */
  String key(long[] position);
}
