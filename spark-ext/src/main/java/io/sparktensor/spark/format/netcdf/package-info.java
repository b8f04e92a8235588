/** Internal. NetCDF 3 files. NetCDF 4 is a kind of HDF5. */
package io.sparktensor.spark.format.netcdf;
