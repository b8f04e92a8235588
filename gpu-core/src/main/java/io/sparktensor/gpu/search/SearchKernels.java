package io.sparktensor.gpu.search;

import io.sparktensor.kernels.dialect.OpenClDialect;
import io.sparktensor.kernels.ir.TensorCores;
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

/**
 * The kernels of {@code search.cl} and of one screen, and the sizes of their work for some queries.
 * Each takes the queries, the stored vectors, the matches, the queries' forms, the stored forms,
 * the largest bounds, and the count of bunches that were scored in vain.
 */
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
  private static final int FLOAT_SLICE = 16;
  static final int TILE = TensorCores.TILE;

  /** A work-item forms this many elements, and keeps the largest bound of this many vectors. */
  static final int BUNCH = 8;

  private static final int SETTINGS_BYTES = 40;

  private final Criteria criteria;
  private final Screen screen;
  private final Vectors queries;
  private final boolean halves;
  private final int depth;

  /** With {@code halves} the screen is {@code half_screen.cl}, and else {@code float_screen.cl}. */
  public SearchKernels(Criteria criteria, Vectors queries, boolean halves) {
    this.criteria = criteria;
    this.screen = Screen.of(criteria.measure(), queries);
    this.queries = queries;
    this.halves = halves;
    int elements =
        criteria.measure() == Measure.HAMMING
            ? queries.stride / Integer.BYTES
            : queries.length + (halves ? 0 : Screen.EXTRA);
    int slice = halves ? TensorCores.SLICE : FLOAT_SLICE;
    this.depth = parts(elements, slice) * slice;
  }

  public static boolean suitTensorCores(Criteria criteria, Vectors queries) {
    return criteria.measure() != Measure.HAMMING && queries.length >= TensorCores.SLICE;
  }

  private static int parts(long items, int inPart) {
    return Math.toIntExact((items + inPart - 1) / inPart);
  }

  public boolean usesHalves() {
    return halves;
  }

  /** Returns what is equal for the same {@link #program}. */
  public Object key() {
    return List.of(criteria.measure(), halves);
  }

  public Program program() {
    return new Program(
        "#define MEASURE "
            + criteria.measure().name()
            + "\n"
            + read("search.cl")
            + (halves
                ? OpenClDialect.TENSOR_CORES + read("half_screen.cl")
                : read("float_screen.cl")),
        IntStream.of(GROUP, GROUP, halves ? TILE : GROUP, SCORING_GROUP, GROUP)
            .mapToObj(size -> new Program.Kernel(List.of(), 1, size, size))
            .toList());
  }

  private static String read(String resource) {
    try (InputStream source = SearchKernels.class.getResourceAsStream(resource)) {
      return new String(source.readAllBytes(), StandardCharsets.UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns the settings, each query's range of stored vectors, and that of each tile of them. */
  public ByteBuffer table(int[] ranges) {
    int[] ofTiles = new int[2 * parts(queries.count(), TILE)];
    for (int at = 0; at < ranges.length; at += 2) {
      int tile = at / 2 / TILE * 2;
      if (ranges[at + 1] > 0) {
        ofTiles[tile] = ofTiles[tile + 1] == 0 ? ranges[at] : Math.min(ofTiles[tile], ranges[at]);
        ofTiles[tile + 1] = Math.max(ofTiles[tile + 1], ranges[at + 1]);
      }
    }
    ByteBuffer table =
        ByteBuffer.allocate(SETTINGS_BYTES + (ranges.length + ofTiles.length) * Integer.BYTES)
            .order(ByteOrder.LITTLE_ENDIAN);
    table.putDouble(screen.unit()).putDouble(screen.error());
    table.putDouble(TensorCores.error(queries.length)).putInt(depth).putInt(criteria.k());
    table.putInt(criteria.distinct() ? 1 : 0).putInt(0).asIntBuffer().put(ranges).put(ofTiles);
    return table.rewind();
  }

  /** Returns how many queries take their turn together, in about so much scratch memory. */
  public int queriesAtOnce(Vectors stored, long bytes) {
    long fitting = bytes / Float.BYTES / ((halves ? 0 : depth) + bunches(stored)) / TILE;
    return (int) Math.max(1, Math.min(fitting, parts(queries.count(), TILE))) * TILE;
  }

  private static int bunches(Vectors stored) {
    return parts(stored.count(), TILE) * (TILE / BUNCH);
  }

  /** Returns the size of the forms of so many vectors. */
  public long formBytes(int count) {
    return halves
        ? count * ((long) depth * Short.BYTES + 2 * Float.BYTES)
        : (long) parts(count, TILE) * TILE * depth * Float.BYTES;
  }

  public static long boundBytes(Vectors stored, int atOnce) {
    return (long) atOnce * bunches(stored) * Float.BYTES;
  }

  /**
   * Forming the queries would take a fifth as long as their product on tensor cores, so their
   * halves are made once, by this. Floats are twice as large, and are made for each turn.
   */
  public Launch formHalves() {
    return form(FORM_QUERIES, 0, queries.count());
  }

  public List<Launch> launches(Vectors stored, int atOnce) {
    List<Launch> launches = new ArrayList<>(List.of(form(FORM_STORED, 0, stored.count())));
    for (int first = 0; first < queries.count(); first += atOnce) {
      int rows = Math.min(atOnce, queries.count() - first);
      if (!halves) {
        launches.add(form(FORM_QUERIES, first, rows));
      }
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

  /** The copy goes to the buffer of the bounds. */
  public static Launch copy(int words) {
    return new Launch(COPY, 0, words, parts(words, GROUP));
  }
}
