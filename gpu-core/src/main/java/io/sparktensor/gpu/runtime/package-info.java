/** Internal: runs a list of steps, with batches cut by bytes, overlap, retry and caches. */
package io.sparktensor.gpu.runtime;
