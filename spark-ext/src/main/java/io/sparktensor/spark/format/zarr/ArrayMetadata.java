package io.sparktensor.spark.format.zarr;

import io.sparktensor.spark.format.store.ArrayHeader;
import java.util.List;

/** An array's metadata, in terms that both versions share. */
interface ArrayMetadata {
  ArrayHeader header();

  /** Refuses an array that can be described but not read. Its elements are numbers. */
  Storage storage();

  /**
   * Where chunks lie, and how they are packed.
   *
   * @param prefix the first part of a file's key, or empty; its position follows
   * @param shardings how a file is divided, and then each of its parts
   * @param codecs in the order that packed a chunk, with Zarr 3's names
   */
  record Storage(
      String prefix,
      String separator,
      List<Sharding> shardings,
      List<Long> chunks,
      List<Extension> codecs,
      long fillBits) {}

  /**
   * The division of a shard into chunks.
   *
   * @param axes the array's axis for each axis of the index
   * @param counts the chunks along each axis of the index
   */
  record Sharding(
      List<Integer> axes, List<Long> counts, List<Extension> indexCodecs, boolean indexIsFirst) {}
}
