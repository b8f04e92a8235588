/**
 * Internal. All use of Spark's planner and expression internals is here and below. This package
 * installs the functions and holds the operator that runs them in batches.
 */
package io.sparktensor.spark.catalyst;
