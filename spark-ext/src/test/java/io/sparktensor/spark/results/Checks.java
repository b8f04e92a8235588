package io.sparktensor.spark.results;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Runs many small checks two at a time, as Spark has two cores, and reports all that fail. */
final class Checks {
  private record Check(String name, Runnable body) {}

  private final List<Check> checks = new ArrayList<>();

  void add(String name, Runnable body) {
    checks.add(new Check(name, body));
  }

  void run() throws InterruptedException {
    if (checks.isEmpty()) {
      throw new AssertionError("there is nothing to check");
    }
    List<String> failures = new ArrayList<>();
    Throwable first = null;
    ExecutorService threads = Executors.newFixedThreadPool(2);
    try {
      List<Future<?>> outcomes = new ArrayList<>();
      checks.forEach(check -> outcomes.add(threads.submit(check.body())));
      for (int i = 0; i < checks.size(); i++) {
        try {
          outcomes.get(i).get();
        } catch (ExecutionException e) {
          first = first == null ? e.getCause() : first;
          failures.add(checks.get(i).name() + "\n    " + summary(e.getCause()));
        }
      }
    } finally {
      threads.shutdownNow();
    }
    if (!failures.isEmpty()) {
      throw new AssertionError(
          "%d of %d failed:\n%s"
              .formatted(failures.size(), checks.size(), String.join("\n", failures)),
          first);
    }
  }

  private static String summary(Throwable failure) {
    String text = String.join("\n    ", failure.toString().lines().limit(6).toList());
    return text.substring(0, Math.min(text.length(), 1500));
  }
}
