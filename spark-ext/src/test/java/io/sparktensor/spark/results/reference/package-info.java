/**
 * A naive reference for the tensor functions: NumPy's rules, one element at a time. It shares no
 * code with the product but the names of the dtypes. Internal.
 */
package io.sparktensor.spark.results.reference;
