/** Internal. Writes computed tensors into Spark's rows, as the SQL type that a function gives. */
package io.sparktensor.spark.row.output;
