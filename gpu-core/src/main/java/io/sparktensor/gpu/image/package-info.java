/** Internal: decodes and encodes images. */
package io.sparktensor.gpu.image;
