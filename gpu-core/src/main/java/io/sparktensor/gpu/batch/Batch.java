package io.sparktensor.gpu.batch;

import java.util.List;

/** Rows to compute on. A caller may carry more in its own implementation. */
public interface Batch extends AutoCloseable {
  /** Returns a batch that is only its feeds, which it takes. */
  static Batch of(int rows, List<Feed> feeds) {
    record Plain(int rows, List<Feed> feeds) implements Batch {}
    return new Plain(rows, feeds);
  }

  int rows();

  /** Returns the inputs, in the order of the formulas' ordinals. */
  List<Feed> feeds();

  @Override
  default void close() {
    feeds().forEach(Feed::close);
  }
}
