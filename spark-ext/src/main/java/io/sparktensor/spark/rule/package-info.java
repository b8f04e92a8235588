/** Internal. The optimiser rule that moves tensor expressions into an operator of their own. */
package io.sparktensor.spark.rule;
