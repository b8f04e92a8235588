/** Internal: cuts a graph of primitives into stages, and composes each stage into terms. */
package io.sparktensor.kernels.fusion;
