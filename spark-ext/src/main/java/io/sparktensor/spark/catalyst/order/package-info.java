/** Internal. Makes Spark sort and compare tensors by their values. */
package io.sparktensor.spark.catalyst.order;
