package io.sparktensor.spark.sink;

import io.sparktensor.kernels.TensorException;
import java.io.Serializable;
import java.util.Map;
import org.apache.spark.util.Utils;

/**
 * What one partition holds of each array.
 *
 * @param attempt the id of the task attempt that computed the partition
 * @param digest of the rows and their places, to tell if the partition is computed again otherwise
 */
record Extents(Map<String, Extent> arrays, long attempt, long digest) implements Serializable {
  /** The driver holds each partition's extents, and one file lists all the arrays. */
  private static final int MAX_ARRAYS = 10_000;

  static void checkCount(int arrays) {
    if (arrays > MAX_ARRAYS) {
      throw new TensorException(
          "a store may have %s arrays, but column name has more values; to stack the rows in one array, drop the columns name and index"
              .formatted(MAX_ARRAYS));
    }
  }

  static Extents of(byte[] stored) {
    return Utils.deserialize(stored, Extents.class.getClassLoader());
  }

  byte[] bytes() {
    return Utils.serialize(this);
  }
}
