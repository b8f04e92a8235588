package io.sparktensor.spark.exec;

import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.storage.StorageLevel;
import scala.reflect.ClassTag;

/**
 * Stores and shuffles large arrays. Spark's default serializer holds on to the last hundred objects
 * of each stream. It takes Kryo, which holds none, for an RDD that is marked as one of primitives
 * or their arrays, and Java's RDDs lack that mark.
 */
final class ByteArrays {
  private ByteArrays() {}

  static JavaRDD<byte[]> onDisk(JavaRDD<byte[]> arrays) {
    return arrays.rdd().retag(byte[].class).toJavaRDD().persist(StorageLevel.DISK_ONLY());
  }

  @SuppressWarnings("unchecked") // the keys are boxed either way
  static JavaPairRDD<Long, byte[]> toShuffle(JavaPairRDD<Long, byte[]> arrays) {
    ClassTag<?> key = ClassTag.Long();
    return JavaPairRDD.fromRDD(arrays.rdd(), (ClassTag<Long>) key, ClassTag.apply(byte[].class));
  }
}
