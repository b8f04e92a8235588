/** Internal: the ways to walk a stage, one for each kind of device and shape. */
package io.sparktensor.kernels.schedule;
