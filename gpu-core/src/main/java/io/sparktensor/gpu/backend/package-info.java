/** Internal: what the runtime asks of a device. */
package io.sparktensor.gpu.backend;
