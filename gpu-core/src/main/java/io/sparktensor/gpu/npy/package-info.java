/** Internal: arrays as NumPy stores them, in a file or in a binary value. */
package io.sparktensor.gpu.npy;
