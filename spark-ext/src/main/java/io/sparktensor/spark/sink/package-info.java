/**
 * {@code df.write.format("tensor")}: checks the columns, gathers each file's rows on the local disk
 * and encodes them under Spark's commit protocol. Internal.
 */
package io.sparktensor.spark.sink;
