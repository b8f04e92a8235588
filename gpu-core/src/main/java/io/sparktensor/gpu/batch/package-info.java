/** Internal: the columns that a batch brings and gets back, held in Arrow buffers. */
package io.sparktensor.gpu.batch;
