/**
 * Internal. Named arrays that are read a chunk at a time, and the tiles that are cut from them.
 * Formats differ only in how they find and unpack a chunk.
 */
package io.sparktensor.spark.format.store;
