package io.sparktensor.spark.expression;

import io.sparktensor.gpu.aggregate.GroupState;
import org.jspecify.annotations.Nullable;

/**
 * Holds no state until a group has a row that is not NULL. It cannot be nested in its aggregate:
 * Scala's reflection, which prints plans as JSON, would fail on that.
 */
public final class StateBuffer {
  private @Nullable GroupState state;

  public @Nullable GroupState state() {
    return state;
  }

  /** Takes a state, and merges it into this one. */
  public StateBuffer add(@Nullable GroupState other) {
    if (state == null) {
      state = other;
    } else if (other != null) {
      state.add(other);
    }
    return this;
  }
}
