/** Internal: every JOCL call. */
package io.sparktensor.gpu.opencl;
