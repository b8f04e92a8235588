/** Internal: prints terms and loops as OpenCL C or as Java. */
package io.sparktensor.kernels.dialect;
