/** Internal: exact search for the nearest vectors. */
package io.sparktensor.gpu.search;
