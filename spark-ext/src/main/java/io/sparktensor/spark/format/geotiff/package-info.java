/** Internal. The pages of a TIFF as arrays, with what GeoTIFF's and GDAL's tags say of them. */
package io.sparktensor.spark.format.geotiff;
