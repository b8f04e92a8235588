/** Internal. What differs between Spark's versions, and what Java needs to call Scala. */
package io.sparktensor.spark.shim;
