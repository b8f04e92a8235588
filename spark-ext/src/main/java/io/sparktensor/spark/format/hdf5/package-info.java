/**
 * Internal. HDF5 and NetCDF 4 files, as the HDF5 File Format Specification lays them out.
 *
 * <p>jHDF parses the superblock, symbol tables, local and global heaps, dataspaces, number types
 * and layouts. What joins those is read here. jHDF's own object headers fail whole on one message
 * that it does not know, its fractal heaps and version 2 B-trees go wrong as they grow, and it
 * loads a whole chunk index to find one chunk.
 */
package io.sparktensor.spark.format.hdf5;
