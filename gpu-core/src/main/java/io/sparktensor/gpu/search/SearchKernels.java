package io.sparktensor.gpu.search;

import io.sparktensor.kernels.plan.Program;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** The kernels of {@code search.cl}, and the sizes of their work for some queries. */
public final class SearchKernels {
  /** One launch: a kernel on {@code rows} vectors from {@code first} on, in so many work-groups. */
  public record Launch(int kernel, int first, int rows, int groups) {}

  private static final int FORM_STORED = 0;
  private static final int FORM_QUERIES = 1;
  private static final int MULTIPLY = 2;
  private static final int SCORE = 3;
  private static final int COPY = 4;

  private static final int GROUP = 256;
  private static final int SCORING_GROUP = 64;
  private static final int TILE = 128;
  private static final int SLICE = 16;

  /** A work-item forms this many elements, and keeps the largest product of this many vectors. */
  private static final int BUNCH = 8;

  private static final int SETTINGS_BYTES = 32;

  private final Criteria criteria;
  private final Screen screen;
  private final int queries;
  private final int depth;

  public SearchKernels(Criteria criteria, Vectors queries) {
    this.criteria = criteria;
    this.screen = Screen.of(criteria.measure(), queries);
    this.queries = queries.count();
    int elements =
        criteria.measure() == Measure.HAMMING
            ? queries.stride / Integer.BYTES
            : queries.length + Screen.EXTRA;
    this.depth = parts(elements, SLICE) * SLICE;
  }

  private static int parts(long items, int inPart) {
    return Math.toIntExact((items + inPart - 1) / inPart);
  }

  /**
   * Each kernel takes the queries, the stored vectors, the matches, and the {@linkplain
   * #scratchBytes scratch buffers}. The copy goes to the last of those.
   */
  public static Program program(Measure measure) {
    try (InputStream source = SearchKernels.class.getResourceAsStream("search.cl")) {
      return new Program(
          "#define MEASURE "
              + measure.name()
              + "\n"
              + new String(source.readAllBytes(), StandardCharsets.UTF_8),
          IntStream.of(GROUP, GROUP, GROUP, SCORING_GROUP, GROUP)
              .mapToObj(size -> new Program.Kernel(List.of(), 1, size, size))
              .toList());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns the settings, and then each query's range of stored vectors. */
  public ByteBuffer table(int[] ranges) {
    ByteBuffer table =
        ByteBuffer.allocate(SETTINGS_BYTES + ranges.length * Integer.BYTES)
            .order(ByteOrder.LITTLE_ENDIAN);
    table.putDouble(screen.unit()).putDouble(screen.error()).putInt(depth).putInt(criteria.k());
    table.putInt(criteria.distinct() ? 1 : 0).putInt(0).asIntBuffer().put(ranges);
    return table.rewind();
  }

  /** Returns how many queries take their turn together, in about so much scratch memory. */
  public int queriesAtOnce(Vectors stored, long bytes) {
    long fitting = bytes / Float.BYTES / (depth + bunches(stored)) / TILE;
    return (int) Math.max(1, Math.min(fitting, parts(queries, TILE))) * TILE;
  }

  private static int bunches(Vectors stored) {
    return parts(stored.count(), TILE) * (TILE / BUNCH);
  }

  /** Returns the sizes of the queries' forms, of the stored ones, and of the largest products. */
  public List<Long> scratchBytes(Vectors stored, int atOnce) {
    long form = (long) depth * Float.BYTES;
    return List.of(
        atOnce * form,
        bunches(stored) * form * BUNCH,
        (long) atOnce * bunches(stored) * Float.BYTES);
  }

  public List<Launch> launches(Vectors stored, int atOnce) {
    List<Launch> launches = new ArrayList<>(List.of(form(FORM_STORED, 0, stored.count())));
    for (int first = 0; first < queries; first += atOnce) {
      int rows = Math.min(atOnce, queries - first);
      launches.add(form(FORM_QUERIES, first, rows));
      launches.add(
          new Launch(MULTIPLY, first, rows, parts(rows, TILE) * parts(stored.count(), TILE)));
      launches.add(new Launch(SCORE, first, rows, rows));
    }
    return launches;
  }

  private Launch form(int kernel, int first, int rows) {
    return new Launch(
        kernel, first, rows, parts((long) parts(rows, TILE) * TILE * (depth / BUNCH), GROUP));
  }

  public static Launch copy(int words) {
    return new Launch(COPY, 0, words, parts(words, GROUP));
  }
}
