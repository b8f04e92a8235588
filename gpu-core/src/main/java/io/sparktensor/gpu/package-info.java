/** Runs tensor expressions on Arrow vectors, on an OpenCL device or the JVM, without Spark. */
package io.sparktensor.gpu;
