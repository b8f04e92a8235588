/** Decodes and encodes images. Internal. */
package io.sparktensor.spark.format.image;
