package io.sparktensor.gpu.runtime;

import io.sparktensor.gpu.backend.Backend;
import io.sparktensor.kernels.plan.Blueprint;
import io.sparktensor.kernels.plan.Plan;
import io.sparktensor.kernels.plan.Program;
import io.sparktensor.kernels.plan.RecentlyUsed;
import java.nio.LongBuffer;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A bounded cache of one device's programs. Tasks that want the same one wait for a single build.
 */
final class ProgramCache {
  private static final int MAX_PROGRAMS = 256;
  private static final int MAX_COUNTED_SHAPES = 1024;

  /** A program with one plan's sizes as constants. */
  private record Specialized(Blueprint.Key general, LongBuffer parameters, boolean packed) {}

  private static final class Slot {
    private Backend.@Nullable Executable executable;

    synchronized Backend.Executable get(Supplier<Backend.Executable> build) {
      if (executable == null || executable.isLost()) {
        executable = build.get();
      }
      return executable;
    }
  }

  private final Backend backend;
  private final Map<Object, Slot> programs = new RecentlyUsed<>(MAX_PROGRAMS);
  private final Map<Specialized, Long> bytesMoved = new RecentlyUsed<>(MAX_COUNTED_SHAPES);

  ProgramCache(Backend backend) {
    this.backend = backend;
  }

  /** Returns the program for rows of any sizes. */
  Backend.Executable general(Blueprint blueprint, Metrics metrics) {
    return get(blueprint.key(), blueprint::program, metrics);
  }

  /** Counts bytes that a plan moves, and tells whether they have reached {@code threshold}. */
  synchronized boolean isWorthSpecializing(Plan plan, long bytes, long threshold) {
    return bytesMoved.merge(key(plan, false), bytes, Long::sum) >= threshold;
  }

  /** Returns the program for rows of one plan. */
  Backend.Executable specialized(Plan plan, boolean packed, Metrics metrics) {
    return get(key(plan, packed), () -> plan.blueprint().programFor(plan, packed), metrics);
  }

  private static Specialized key(Plan plan, boolean packed) {
    return new Specialized(plan.blueprint().key(), LongBuffer.wrap(plan.parameters()), packed);
  }

  private Backend.Executable get(Object key, Supplier<Program> program, Metrics metrics) {
    Slot slot;
    synchronized (this) {
      slot = programs.computeIfAbsent(key, any -> new Slot());
    }
    return slot.get(
        () -> {
          long started = System.nanoTime();
          Backend.Executable built = backend.build(program.get());
          metrics.add(Metric.PROGRAM_BUILDS, 1);
          metrics.add(Metric.BUILD_NANOS, System.nanoTime() - started);
          return built;
        });
  }
}
