/** Internal. Fits Spark's own Parquet reader and writer, and its windows, to wide rows. */
package io.sparktensor.spark.widerows;
