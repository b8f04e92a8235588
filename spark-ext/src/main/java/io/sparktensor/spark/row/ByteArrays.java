package io.sparktensor.spark.row;

import org.apache.spark.SparkContext;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.storage.StorageLevel;
import scala.reflect.ClassTag;

/**
 * Stores and shuffles large arrays. Spark's default serializer holds on to the last hundred objects
 * of each stream. It takes Kryo, which holds none, for an RDD that is marked as one of primitives
 * or their arrays, and Java's RDDs lack that mark.
 */
public final class ByteArrays {
  /** Spark weighs a block in memory only at every 16th array, so each task needs room to spare. */
  private static final long ROOMY_TASK_BYTES = 1 << 30;

  private ByteArrays() {}

  /**
   * Keeps them on disk, or in memory while a local Spark has room. An executor would send a block
   * from memory to another by serializing all of it in its heap.
   */
  public static JavaRDD<byte[]> stored(JavaRDD<byte[]> arrays) {
    SparkContext spark = arrays.context();
    int tasks = Math.max(spark.defaultParallelism(), Runtime.getRuntime().availableProcessors());
    boolean inMemory =
        spark.isLocal() && Runtime.getRuntime().maxMemory() / tasks >= ROOMY_TASK_BYTES;
    return arrays
        .rdd()
        .retag(byte[].class)
        .toJavaRDD()
        .persist(inMemory ? StorageLevel.MEMORY_AND_DISK() : StorageLevel.DISK_ONLY());
  }

  @SuppressWarnings("unchecked") // the keys are boxed either way
  public static JavaPairRDD<Long, byte[]> toShuffle(JavaPairRDD<Long, byte[]> arrays) {
    ClassTag<?> key = ClassTag.Long();
    return JavaPairRDD.fromRDD(arrays.rdd(), (ClassTag<Long>) key, ClassTag.apply(byte[].class));
  }
}
