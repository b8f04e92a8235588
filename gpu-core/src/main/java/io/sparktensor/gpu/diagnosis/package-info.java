/** Internal. What {@code java -jar} and {@code tensor_devices()} say about a host. */
package io.sparktensor.gpu.diagnosis;
