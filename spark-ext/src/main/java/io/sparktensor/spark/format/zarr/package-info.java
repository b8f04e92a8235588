/** Internal. Reads stores of Zarr 2 and 3: folders of JSON metadata, with a file for each chunk. */
package io.sparktensor.spark.format.zarr;
