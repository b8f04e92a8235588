/** Internal: what each function means. An operation checks shapes and builds primitives. */
package io.sparktensor.kernels.ops;
