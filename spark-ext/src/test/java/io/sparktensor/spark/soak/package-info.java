/** Many queries at once, some cancelled, in a JVM whose memory is watched. */
package io.sparktensor.spark.soak;
