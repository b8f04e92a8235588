/** Internal. The operators that run tensor calls in batches, and their metrics. */
package io.sparktensor.spark.exec;
