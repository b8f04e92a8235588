/** Internal. Each {@code spark.tensor} setting, declared once, and the task's device. */
package io.sparktensor.spark.settings;
