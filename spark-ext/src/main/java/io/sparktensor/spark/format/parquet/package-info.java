/**
 * Internal. Reads a Parquet file a page at a time, and decodes its tensors. parquet-mr holds a
 * whole row group in memory and hands over an element per call, which suits neither wide rows nor
 * speed.
 */
package io.sparktensor.spark.format.parquet;
