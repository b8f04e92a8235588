/** Internal: the states of the aggregates, and how rows and partial results enter them. */
package io.sparktensor.gpu.aggregate;
