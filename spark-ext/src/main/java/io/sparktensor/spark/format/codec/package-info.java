/** Internal. Undoes the compression, shuffles and checksums that Zarr and HDF5 put on a chunk. */
package io.sparktensor.spark.format.codec;
