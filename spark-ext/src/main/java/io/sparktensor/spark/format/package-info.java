/** Internal. File formats: bytes in, tensors out. Nothing here knows Spark. */
package io.sparktensor.spark.format;
