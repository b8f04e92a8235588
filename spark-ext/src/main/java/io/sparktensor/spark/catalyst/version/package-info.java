/**
 * Internal. All that differs between versions of Spark. A build adds the classes in {@code
 * src/main/spark-MAJOR} and {@code src/main/spark-MAJOR.MINOR} to this package.
 */
package io.sparktensor.spark.catalyst.version;
