/** What the tests share: one Spark session, their needs, and ways to look into plans. Internal. */
package io.sparktensor.spark.testing;
