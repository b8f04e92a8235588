package io.sparktensor.gpu.runtime;

import io.sparktensor.gpu.backend.Backend;
import io.sparktensor.gpu.backend.DeviceException;
import io.sparktensor.kernels.plan.Blueprint;
import io.sparktensor.kernels.plan.Plan;
import io.sparktensor.kernels.plan.Program;
import io.sparktensor.kernels.plan.RecentlyUsed;
import java.nio.LongBuffer;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A bounded cache of one device's programs. Tasks that want the same one wait for a single build.
 *
 * <p>A program is {@code optional} for a caller that can do without it. If it does not build, that
 * caller gets null, then and later without another attempt. Other callers get the failure.
 */
final class ProgramCache {
  private static final int MAX_PROGRAMS = 256;
  private static final int MAX_COUNTED_SHAPES = 1024;

  /** A program with one plan's sizes as constants. */
  private record Specialized(Blueprint.Key general, LongBuffer parameters, boolean packed) {}

  /** Its lock guards its fields, and is held during a build. */
  private static final class Slot {
    Backend.@Nullable Executable executable;
    boolean didNotBuild;
  }

  private final String device;
  private final Backend backend;
  private final AtomicBoolean warned = new AtomicBoolean();
  private final Map<Object, Slot> programs = new RecentlyUsed<>(MAX_PROGRAMS);
  private final Map<Specialized, Long> bytesMoved = new RecentlyUsed<>(MAX_COUNTED_SHAPES);

  ProgramCache(String device, Backend backend) {
    this.device = device;
    this.backend = backend;
  }

  /** Returns the program for rows of any sizes. */
  Backend.@Nullable Executable general(Blueprint blueprint, boolean optional, Metrics metrics) {
    return get(blueprint.key(), blueprint::program, optional, metrics);
  }

  /** Counts bytes that a plan moves, and tells whether they have reached {@code threshold}. */
  synchronized boolean isWorthSpecializing(Plan plan, long bytes, long threshold) {
    return bytesMoved.merge(key(plan, false), bytes, Long::sum) >= threshold;
  }

  /** Returns the program for rows of one plan. */
  Backend.@Nullable Executable specialized(
      Plan plan, boolean packed, boolean optional, Metrics metrics) {
    return get(
        key(plan, packed), () -> plan.blueprint().programFor(plan, packed), optional, metrics);
  }

  private static Specialized key(Plan plan, boolean packed) {
    return new Specialized(plan.blueprint().key(), LongBuffer.wrap(plan.parameters()), packed);
  }

  Backend.@Nullable Executable get(
      Object key, Supplier<Program> program, boolean optional, Metrics metrics) {
    Slot slot;
    synchronized (this) {
      slot = programs.computeIfAbsent(key, any -> new Slot());
    }
    synchronized (slot) {
      if (slot.executable != null && !slot.executable.isLost()) {
        return slot.executable;
      }
      if (optional && slot.didNotBuild) {
        return null;
      }
      try {
        long started = System.nanoTime();
        slot.executable = backend.build(program.get());
        slot.didNotBuild = false;
        metrics.add(Metric.PROGRAM_BUILDS, 1);
        metrics.add(Metric.BUILD_NANOS, System.nanoTime() - started);
        return slot.executable;
      } catch (DeviceException e) {
        if (!optional || e.kind() != DeviceException.Kind.NOT_BUILT) {
          throw e;
        }
        slot.didNotBuild = true;
        report(e, key instanceof Specialized);
        return null;
      }
    }
  }

  /** The general program stands in for a specialized one, which is not worth a warning. */
  private void report(DeviceException failure, boolean specialized) {
    System.Logger log = System.getLogger(ProgramCache.class.getName());
    log.log(System.Logger.Level.DEBUG, device + " could not build a kernel", failure);
    if (!specialized && !warned.getAndSet(true)) {
      log.log(
          System.Logger.Level.WARNING,
          "%s could not build a kernel. The batches that need such a kernel use the JVM, with no further warning. %s"
              .formatted(device, failure.getMessage()));
    }
  }
}
