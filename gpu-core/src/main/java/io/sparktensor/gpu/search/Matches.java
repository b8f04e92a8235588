package io.sparktensor.gpu.search;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;

/**
 * The best {@code k} stored vectors so far of some queries. Each query has a heap with its worst
 * match on top, which starts full of vacant entries at the floor. {@code search.cl} keeps the same
 * words.
 */
public final class Matches {
  /** A stored vector, by its {@link Vectors.Label}. */
  public record Match(double merit, long tie, long place) {}

  private static final int WORDS = 3;
  static final int ENTRY_BYTES = WORDS * Long.BYTES;
  private static final long VACANT = Long.MAX_VALUE;

  private final int k;
  private final long[] words;

  public Matches(Criteria criteria, int queries) {
    this(criteria.k(), new long[Math.multiplyExact(queries, criteria.k() * WORDS)]);
    Arrays.fill(words, VACANT);
    for (int at = 0; at < words.length; at += WORDS) {
      words[at] = Double.doubleToRawLongBits(criteria.floor());
    }
  }

  /** Takes what {@link #words} gave. */
  public Matches(int k, long[] words) {
    this.k = k;
    this.words = words;
  }

  public long[] words() {
    return words;
  }

  /** Returns a copy of the matches of some queries. */
  public Matches slice(int from, int to) {
    return new Matches(k, Arrays.copyOfRange(words, from * k * WORDS, to * k * WORDS));
  }

  /** Returns the least merit that a further match can have. */
  double floor(int query) {
    return Double.longBitsToDouble(words[query * k * WORDS]);
  }

  void offer(int query, double merit, long tie, long place) {
    int top = query * k * WORDS;
    if (!beats(merit, tie, place, top)) {
      return;
    }
    int hole = 0;
    while (2 * hole + 1 < k) {
      int child = 2 * hole + 1;
      int at = top + child * WORDS;
      if (child + 1 < k
          && beats(Double.longBitsToDouble(words[at]), words[at + 1], words[at + 2], at + WORDS)) {
        child++;
        at += WORDS;
      }
      if (!beats(merit, tie, place, at)) {
        break;
      }
      System.arraycopy(words, at, words, top + hole * WORDS, WORDS);
      hole = child;
    }
    words[top + hole * WORDS] = Double.doubleToRawLongBits(merit);
    words[top + hole * WORDS + 1] = tie;
    words[top + hole * WORDS + 2] = place;
  }

  private boolean beats(double merit, long tie, long place, int at) {
    double other = Double.longBitsToDouble(words[at]);
    return merit != other
        ? merit > other
        : tie != words[at + 1] ? tie < words[at + 1] : place < words[at + 2];
  }

  /** Adds the matches that the same queries have among other stored vectors. */
  public void addAll(Matches other) {
    for (int at = 0; at < words.length; at += WORDS) {
      offer(
          at / WORDS / k,
          Double.longBitsToDouble(other.words[at]),
          other.words[at + 1],
          other.words[at + 2]);
    }
  }

  /** Returns a query's matches, the nearest first. */
  public List<Match> ranked(int query) {
    List<Match> ranked = new ArrayList<>();
    for (int at = query * k * WORDS; at < (query + 1) * k * WORDS; at += WORDS) {
      if (words[at + 2] != VACANT) {
        ranked.add(new Match(0 + Double.longBitsToDouble(words[at]), words[at + 1], words[at + 2]));
      }
    }
    ranked.sort(
        Comparator.comparingDouble(Match::merit)
            .reversed()
            .thenComparingLong(Match::tie)
            .thenComparingLong(Match::place));
    return ranked;
  }
}
