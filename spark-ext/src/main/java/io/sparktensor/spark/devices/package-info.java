/** Internal. The rows of {@code tensor_devices()}, and how each executor is asked for them. */
package io.sparktensor.spark.devices;
