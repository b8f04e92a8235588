package io.sparktensor.gpu.runtime;

import io.sparktensor.gpu.backend.Backend;
import io.sparktensor.gpu.backend.Job;
import io.sparktensor.gpu.batch.Batch;
import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.kernels.plan.Formula;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The constants that stay on one device, so that each is uploaded once for all tasks and batches.
 * When a new one arrives, those unused for longest make room. Thread-safe.
 */
final class DeviceConstantCache {
  /** Smaller literals travel in each job's table. */
  private static final int MIN_BYTES = 1 << 10;

  private static final long KEPT_BYTES = 1L << 30;
  private static final int KEPT_COUNT = 256;

  /** Jobs need the rest of the device's limit. */
  private static final int LIMIT_SHARE = 4;

  /** A constant on loan. Closing lets it be dropped. */
  record ConstantLoan(Backend.Resident resident, Runnable giveBack) implements AutoCloseable {
    @Override
    public void close() {
      giveBack.run();
    }
  }

  private static final class CachedConstant {
    private final long bytes;
    private int loans;
    private boolean evicted;
    private volatile Backend.@Nullable Resident resident;

    CachedConstant(long bytes) {
      this.bytes = bytes;
    }

    synchronized Backend.Resident get(Supplier<Backend.Resident> upload) {
      Backend.Resident known = resident;
      if (known == null) {
        known = upload.get();
        resident = known;
      }
      return known;
    }

    boolean isLost() {
      Backend.Resident known = resident;
      return known != null && known.isLost();
    }

    /** A job may still be handing the buffer to the driver, so the last loan frees it. */
    void freeIfDone() {
      Backend.Resident known = resident;
      if (evicted && loans == 0 && known != null) {
        known.close();
      }
    }
  }

  private final Map<Object, CachedConstant> entries = new LinkedHashMap<>(16, 0.75f, true);
  private final Backend backend;
  private long bytes;

  DeviceConstantCache(Backend backend) {
    this.backend = backend;
  }

  /** Returns a constant that is too small to keep, or null. */
  static Formula.@Nullable TensorLiteral inTable(Formula.Constant constant) {
    return constant instanceof Formula.TensorLiteral literal && literal.type().bytes() < MIN_BYTES
        ? literal
        : null;
  }

  /** The caller closes the loan. */
  ConstantLoan borrow(Object key, long size, Supplier<Backend.Resident> upload) {
    CachedConstant entry = lend(key, size);
    try (Scope unlessLent = new Scope()) {
      unlessLent.own((AutoCloseable) () -> giveBack(entry));
      Backend.Resident resident = entry.get(upload);
      unlessLent.release();
      return new ConstantLoan(resident, () -> giveBack(entry));
    }
  }

  private synchronized CachedConstant lend(Object key, long size) {
    CachedConstant entry = entries.get(key);
    if (entry != null && entry.isLost()) {
      evict(key);
      entry = null;
    }
    if (entry == null) {
      long room = Math.min(KEPT_BYTES, backend.deviceLimit() / LIMIT_SHARE) - size;
      evictIdleWhile(() -> bytes > room || entries.size() >= KEPT_COUNT);
      entry = new CachedConstant(size);
      entries.put(key, entry);
      bytes += size;
    }
    entry.loans++;
    return entry;
  }

  synchronized void dropIdle() {
    evictIdleWhile(() -> true);
  }

  private void evictIdleWhile(BooleanSupplier crowded) {
    for (Map.Entry<Object, CachedConstant> oldest : List.copyOf(entries.entrySet())) {
      if (oldest.getValue().loans == 0 && crowded.getAsBoolean()) {
        evict(oldest.getKey());
      }
    }
  }

  private void evict(Object key) {
    CachedConstant entry = Objects.requireNonNull(entries.remove(key));
    bytes -= entry.bytes;
    entry.evicted = true;
    entry.freeIfDone();
  }

  private synchronized void giveBack(CachedConstant entry) {
    entry.loans--;
    entry.freeIfDone();
  }

  /** The caller closes the result. */
  static Backend.Resident upload(Formula.Constant constant, Context context, Metrics metrics) {
    int size = constant.type().bytes();
    if (constant instanceof Formula.Computed computed) {
      Evaluator once =
          new Evaluator(context, List.of(computed.source()), Options.WHOLE_BATCH, metrics);
      try (TensorColumn result = once.evaluate(Batch.of(1, List.of())).get(0)) {
        return context.keep(new Job.Read(result.data(), 0, size), metrics);
      }
    }
    return context.keep(size, host -> host.put(((Formula.TensorLiteral) constant).data()), metrics);
  }
}
