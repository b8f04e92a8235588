/** Encodes tensors as npy, npz, safetensors and Arrow files: tensors in, bytes out. Internal. */
package io.sparktensor.spark.format.write;
