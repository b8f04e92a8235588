/** Internal. Tensor calls, aggregates, constants and sort keys as Catalyst's expressions. */
package io.sparktensor.spark.expression;
