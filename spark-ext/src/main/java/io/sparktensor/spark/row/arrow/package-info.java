/** Internal. Reads the columns of an Arrow file into Spark's vectors. */
package io.sparktensor.spark.row.arrow;
