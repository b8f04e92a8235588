package io.sparktensor.gpu.runtime;

import io.sparktensor.gpu.Device;

/** Receives a run's counts, always on the thread that asked for the results. */
@FunctionalInterface
public interface Metrics {
  Metrics NONE = (metric, amount) -> {};

  void add(Metric metric, long amount);

  /** Says where a batch that was just counted ran. */
  default void ranOn(Device device) {}
}
