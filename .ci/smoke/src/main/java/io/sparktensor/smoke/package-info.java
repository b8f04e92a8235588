/** Internal. Short jobs that show the built jar working, or refusing to, on a version of Spark. */
package io.sparktensor.smoke;
