/** Internal. The tensor column as Spark sees it: its type, and its vectors in a columnar batch. */
package io.sparktensor.spark.row;
