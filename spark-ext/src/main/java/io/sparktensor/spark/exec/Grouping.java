package io.sparktensor.spark.exec;

import java.io.Serializable;

/**
 * How a {@link TensorExec} groups its rows, and passes them on.
 *
 * @param keys how many of the leading columns tell groups apart
 * @param states how many of the last columns are partial states, which are NULL on most rows
 * @param everyRow whether Spark needs each row, or only those with states
 */
public record Grouping(int keys, int states, boolean everyRow) implements Serializable {
  public static final Grouping NONE = new Grouping(0, 0, true);

  public boolean folds() {
    return states > 0;
  }
}
