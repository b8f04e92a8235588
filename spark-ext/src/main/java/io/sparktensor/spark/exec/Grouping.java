package io.sparktensor.spark.exec;

import java.io.Serializable;

/**
 * How a {@link TensorPartialsExec} groups rows and passes them on.
 *
 * @param keys how many of the leading columns tell groups apart
 * @param everyRow whether other aggregates need each row, or only rows with states go on
 */
public record Grouping(int keys, boolean everyRow) implements Serializable {}
