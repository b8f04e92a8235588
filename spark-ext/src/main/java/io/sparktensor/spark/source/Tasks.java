package io.sparktensor.spark.source;

import java.io.Serializable;
import java.util.UUID;
import org.apache.spark.sql.SparkSession;

/**
 * What the tasks of one scan must agree on to divide an array.
 *
 * @param leastBlockBytes smaller blocks are joined, which keeps batches large
 * @param inOneProcess how many tasks run at once if all run in one process, or else 0
 */
record Tasks(UUID scan, long leastBlockBytes, int inOneProcess) implements Serializable {
  private static final long BLOCK_BYTES = 2 << 20;

  static Tasks of(SparkSession session) {
    return new Tasks(
        UUID.randomUUID(),
        Math.min(BLOCK_BYTES, session.sessionState().conf().filesMaxPartitionBytes() / 4),
        session.sparkContext().isLocal() ? session.sparkContext().defaultParallelism() : 0);
  }
}
