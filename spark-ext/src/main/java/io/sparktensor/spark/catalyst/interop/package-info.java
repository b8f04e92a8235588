/** Internal. What Java needs to call Spark's Scala code. */
package io.sparktensor.spark.catalyst.interop;
