package io.sparktensor.gpu.search;

import java.util.ArrayList;
import java.util.List;

/**
 * Searches on the caller's thread. A query's floor is one more element of its form, so a product
 * that is not negative marks a pair that needs its exact merit.
 */
public final class JvmSearch implements Search {
  /** So many bytes of stored vectors stay in the second-level cache while all queries pass. */
  private static final int STRIP_BYTES = 128 << 10;

  private final Criteria criteria;
  private final Vectors queries;
  private final Matches matches;
  private final Merits merits;
  private final Screen screen;
  private final List<Panel> panels = new ArrayList<>();
  private final double[] values;
  private final int floorElement;
  private final int depth;

  public JvmSearch(Criteria criteria, Vectors queries) {
    this.criteria = criteria;
    this.queries = queries;
    this.matches = new Matches(criteria, queries.count());
    this.merits = new Merits(criteria.measure(), queries);
    this.screen = Screen.of(criteria.measure(), queries);
    this.values = new double[queries.length];
    this.floorElement = queries.length + Screen.EXTRA;
    this.depth = (floorElement + Panel.STEP) & -Panel.STEP;
    float[] form = new float[floorElement];
    for (int first = 0; criteria.measure() != Measure.HAMMING && first < queries.count(); ) {
      Panel panel = Panel.of(depth, queries.count() - first);
      panels.add(panel);
      for (int column = 0; column < panel.width(); column++, first++) {
        if (first < queries.count()) {
          screen.form(queries, first, true, values, form, 0);
          for (int i = 0; i < form.length; i++) {
            panel.set(column, i, form[i]);
          }
        }
        panel.set(column, floorElement, first < queries.count() ? -floor(first) : -1);
      }
    }
  }

  private float floor(int query) {
    return screen.floor(matches.floor(query), queries.norm(query));
  }

  @Override
  public void offer(Vectors stored, boolean recurring) {
    int[] ranges = queries.rangesIn(stored, criteria.measure());
    if (panels.isEmpty()) {
      scoreAll(stored, ranges);
      return;
    }
    int rows =
        (Math.min(STRIP_BYTES / Float.BYTES / depth, stored.count()) / Panel.ROWS + 1) * Panel.ROWS;
    float[] strip = new float[(rows + Panel.ROWS) * depth];
    float[] products = new float[Panel.ROWS * panels.get(0).width()];
    int[] spans = spans(ranges);
    for (int first = 0; first < stored.count(); first += rows) {
      int end = Math.min(first + rows, stored.count());
      for (int row = first; row < end; row++) {
        screen.form(stored, row, false, values, strip, (row - first) * depth);
        strip[(row - first) * depth + floorElement] = 1;
      }
      for (int index = 0; index < panels.size(); index++) {
        int to = Math.min(end, spans[2 * index + 1]);
        for (int row = Math.max(first, spans[2 * index]); row < to; row += Panel.ROWS) {
          if (panels.get(index).multiply(strip, (row - first) * depth, products)) {
            scoreMarked(index, products, stored, row, Math.min(row + Panel.ROWS, to), ranges);
          }
        }
      }
    }
  }

  /** Returns, for each panel, a range that covers those of its queries. */
  private int[] spans(int[] ranges) {
    int[] spans = new int[2 * panels.size()];
    for (int query = 0; query < queries.count(); query++) {
      int at = 2 * (query / panels.get(0).width());
      if (ranges[2 * query + 1] > 0) {
        spans[at] = spans[at + 1] == 0 ? ranges[2 * query] : Math.min(spans[at], ranges[2 * query]);
        spans[at + 1] = Math.max(spans[at + 1], ranges[2 * query + 1]);
      }
    }
    return spans;
  }

  private void scoreMarked(
      int index, float[] products, Vectors stored, int from, int to, int[] ranges) {
    Panel panel = panels.get(index);
    int first = index * panels.get(0).width();
    int width = panel.width();
    int columns = Math.min(width, queries.count() - first);
    for (int row = from; row < to; row++) {
      for (int column = 0; column < columns; column++) {
        int query = first + column;
        if (products[(row - from) * width + column] >= 0
            && row >= ranges[2 * query]
            && row < ranges[2 * query + 1]) {
          score(query, stored, row);
          panel.set(column, floorElement, -floor(query));
        }
      }
    }
  }

  /** Counting bits costs less than a screen would. */
  private void scoreAll(Vectors stored, int[] ranges) {
    int rows = STRIP_BYTES / stored.stride + 1;
    for (int first = 0; first < stored.count(); first += rows) {
      for (int query = 0; query < queries.count(); query++) {
        int to = Math.min(first + rows, ranges[2 * query + 1]);
        for (int row = Math.max(first, ranges[2 * query]); row < to; row++) {
          score(query, stored, row);
        }
      }
    }
  }

  private void score(int query, Vectors stored, int row) {
    double merit = merits.of(query, stored, row);
    if (merit >= matches.floor(query)) {
      Vectors.Label label = stored.label(row);
      if (!criteria.distinct() || label.identity() != queries.label(query).identity()) {
        matches.offer(query, merit, label.tie(), label.place());
      }
    }
  }

  @Override
  public Matches finish() {
    return matches;
  }
}
