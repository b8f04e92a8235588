/**
 * Internal. All that differs between versions of Spark. A build adds the classes in {@code
 * src/main/spark-MAJOR}, in {@code spark-MAJOR.MINOR}, and in {@code spark-to-4.0} or {@code
 * spark-from-4.1} to this package.
 */
package io.sparktensor.spark.catalyst.version;
