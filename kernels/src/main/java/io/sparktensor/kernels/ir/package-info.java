/** Internal: the three primitives, and the scalar terms that they are written in. */
package io.sparktensor.kernels.ir;
