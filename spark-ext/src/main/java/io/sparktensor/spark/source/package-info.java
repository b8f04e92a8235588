/** Internal. The {@code tensor} data source: its schema, options, splits and batches. */
package io.sparktensor.spark.source;
