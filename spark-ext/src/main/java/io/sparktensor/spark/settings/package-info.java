/** Internal. Each {@code spark.tensor} setting, declared once. */
package io.sparktensor.spark.settings;
