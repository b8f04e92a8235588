/** Internal: compiles the Java dialect and runs it. */
package io.sparktensor.gpu.jvm;
