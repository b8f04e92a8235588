/** Internal. The tensor functions as Catalyst expressions: their analysis, text and formulas. */
package io.sparktensor.spark.catalyst.expression;
