/** Internal. Adds the functions, the rules and the strategy to a session. */
package io.sparktensor.spark.install;
