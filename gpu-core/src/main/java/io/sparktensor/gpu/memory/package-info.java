/** Internal: bounded pools of host and device memory, and who owns what. */
package io.sparktensor.gpu.memory;
