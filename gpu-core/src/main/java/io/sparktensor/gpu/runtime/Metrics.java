package io.sparktensor.gpu.runtime;

/** Receives a run's counts, always on the thread that asked for the results. */
@FunctionalInterface
public interface Metrics {
  Metrics NONE = (metric, amount) -> {};

  void add(Metric metric, long amount);
}
