package io.sparktensor.gpu.search;

/** The search of some queries, past which blocks of stored vectors stream. Not thread-safe. */
public interface Search extends AutoCloseable {
  /** With {@code recurring}, other searches will get the same block, so a device may keep it. */
  void offer(Vectors stored, boolean recurring);

  /** Returns the matches among all that was offered. */
  Matches finish();

  @Override
  default void close() {}
}
