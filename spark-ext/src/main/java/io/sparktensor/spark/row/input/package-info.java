/** Internal. Turns the values of Spark's rows and vectors into the inputs of a formula. */
package io.sparktensor.spark.row.input;
