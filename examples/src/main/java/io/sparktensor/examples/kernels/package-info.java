/** Times single kernels, which only the engine's internal packages can do. Internal. */
package io.sparktensor.examples.kernels;
