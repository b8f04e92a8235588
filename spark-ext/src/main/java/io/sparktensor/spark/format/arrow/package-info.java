/** Internal. Reads Arrow IPC files and streams, and Arrow's canonical tensor types. */
package io.sparktensor.spark.format.arrow;
