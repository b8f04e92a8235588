package io.sparktensor.gpu.search;

/**
 * Says when to leave tensor cores. Float16 cannot tell tightly clustered vectors apart, so all of
 * those are scored. When that has cost more than a screen in float32 would have, that screen takes
 * the next blocks, for long enough that trying again wastes little.
 */
public final class ScreenChoice {
  /** Scoring a pair costs about as much as screening this many in float32. */
  private static final int SCORING_COST = 16;

  /** Float32 then works for this many times what was wasted. */
  private static final int PATIENCE = 4;

  private long pairsForFloats;

  public boolean wantsHalves() {
    return pairsForFloats <= 0;
  }

  /** Takes a block's {@link Vectors#rangesIn ranges}, and how many bunches were scored in vain. */
  public void count(boolean halves, int[] ranges, int wastedBunches) {
    long pairs = 0;
    for (int at = 0; at < ranges.length; at += 2) {
      pairs += ranges[at + 1] == 0 ? 0 : Math.max(ranges[at + 1] - ranges[at], SearchKernels.TILE);
    }
    long wasted = (long) wastedBunches * SearchKernels.BUNCH * SCORING_COST;
    if (!halves) {
      pairsForFloats -= pairs;
    } else if (wasted > pairs) {
      pairsForFloats = PATIENCE * wasted;
    }
  }
}
