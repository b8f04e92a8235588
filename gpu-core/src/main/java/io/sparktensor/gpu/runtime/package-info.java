/** Internal: device choice, cutting by bytes, the row table, the program cache and overlap. */
package io.sparktensor.gpu.runtime;
