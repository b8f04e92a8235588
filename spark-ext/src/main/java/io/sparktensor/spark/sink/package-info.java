/**
 * {@code df.write.format("tensor")}: checks the columns, streams each file's rows or gathers them
 * on the local disk, and encodes them under Spark's commit protocol. Internal.
 */
package io.sparktensor.spark.sink;
