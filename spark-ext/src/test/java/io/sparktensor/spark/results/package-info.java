/** Black-box tests of what the functions give through Spark SQL, on each device. Internal. */
package io.sparktensor.spark.results;
