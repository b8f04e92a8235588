package io.sparktensor.gpu.model;

import io.sparktensor.gpu.memory.Scope;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The sessions of this JVM: one for each model and device, shared by all tasks. Thread-safe. */
public final class Sessions {
  /** Past this many, those that no task uses are closed, the least recently used first. */
  private static final int MAX_OPEN = 4;

  private static final int CPU = -1;
  private static final Map<Key, Entry> OPEN = new LinkedHashMap<>(16, 0.75f, true);

  private record Key(Model model, int cudaDevice) {}

  private static final class Entry {
    final Map<List<String>, Predictor> predictors = new HashMap<>();
    @Nullable OnnxSession session;
    int loans;
  }

  /** A predictor on loan. Closing lets its session be closed. */
  public record SessionLoan(Predictor predictor, Runnable giveBack) implements AutoCloseable {
    @Override
    public void close() {
      giveBack.run();
    }
  }

  private Sessions() {}

  /** Lends a predictor of some outputs on the CPU. */
  public static SessionLoan onCpu(Model model, List<String> outputs) {
    NativeSetup.prepareRuntime();
    return borrow(new Key(model, CPU), outputs);
  }

  /**
   * Lends a predictor of some outputs on the GPU at this PCI address.
   *
   * @throws NoCudaException if the runtime cannot use that GPU
   */
  public static SessionLoan onGpu(Model model, List<String> outputs, @Nullable String pciAddress) {
    NativeSetup.prepareRuntime();
    return borrow(new Key(model, NativeSetup.prepareGpu(pciAddress)), outputs);
  }

  private static SessionLoan borrow(Key key, List<String> outputs) {
    Entry entry = lend(key);
    try (Scope unlessLent = new Scope()) {
      unlessLent.own((AutoCloseable) () -> giveBack(key, entry));
      synchronized (entry) {
        OnnxSession session =
            entry.session != null ? entry.session : new OnnxSession(key.model(), key.cudaDevice());
        entry.session = session;
        Predictor predictor =
            entry.predictors.computeIfAbsent(
                outputs, any -> new Predictor(key.model(), session, outputs));
        unlessLent.release();
        return new SessionLoan(predictor, () -> giveBack(key, entry));
      }
    }
  }

  private static synchronized Entry lend(Key key) {
    Entry entry = OPEN.computeIfAbsent(key, any -> new Entry());
    entry.loans++;
    closeIdle(any -> OPEN.size() > MAX_OPEN);
    return entry;
  }

  private static synchronized void giveBack(Key key, Entry entry) {
    entry.loans--;
    closeIdle(each -> OPEN.size() > MAX_OPEN || (each.equals(key) && entry.session == null));
  }

  /** Closes the idle sessions of a model whose files have changed. */
  static synchronized void dropIdle(@Nullable Model outdated) {
    closeIdle(key -> key.model().equals(outdated));
  }

  /** Returns how many sessions are open. */
  public static synchronized int count() {
    return OPEN.size();
  }

  private static void closeIdle(Predicate<Key> isUnwanted) {
    for (Map.Entry<Key, Entry> oldest : List.copyOf(OPEN.entrySet())) {
      Entry entry = oldest.getValue();
      if (entry.loans == 0 && isUnwanted.test(oldest.getKey())) {
        OPEN.remove(oldest.getKey());
        if (entry.session != null) {
          entry.session.close();
        }
      }
    }
  }
}
