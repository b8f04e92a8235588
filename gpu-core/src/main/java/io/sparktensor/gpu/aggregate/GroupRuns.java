package io.sparktensor.gpu.aggregate;

import io.sparktensor.gpu.batch.ColumnLayout;
import io.sparktensor.gpu.batch.ObjectColumn;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The rows of a column as the device folds them. A run is some rows of one group and type that lie
 * end to end, and so are one matrix. Rows that are not worth the device, because they are empty or
 * their run is too short, are left over for the host.
 */
public final class GroupRuns {
  /** {@code rows} tensors of {@code type}, from {@code offset} on. */
  public record Run(GroupStates group, TensorType type, int rows, int offset) {}

  /** Rows of one group and type. */
  private static final class Bucket {
    final int firstRow;
    int rows;
    int next;

    /** The numbers of its rows, while they are too few for a run. */
    final List<Integer> few = new ArrayList<>();

    final int shortestRun;

    Bucket(int firstRow, int shortestRun) {
      this.firstRow = firstRow;
      this.shortestRun = shortestRun;
    }

    void add(int row) {
      if (++rows < shortestRun) {
        few.add(row);
      }
    }
  }

  /** From this length on, a partial result for each run costs less than a copy of its rows. */
  private static final int LONG_RUN = 64;

  /**
   * A fold reads one cache line of each row in turn, so a run is cut where those would no longer
   * stay in a CPU's cache. On a GPU that makes more work-items.
   */
  private static final int CACHED_ROWS = 256;

  private static final int CACHED_BYTES = 256 << 10;

  private final ObjectColumn groups;
  private final ColumnLayout layout;
  private final Collection<Statistic> statistics;
  private final List<Run> runs = new ArrayList<>();
  private final List<Integer> leftOver = new ArrayList<>();

  private GroupRuns(ColumnLayout layout, ObjectColumn groups, Collection<Statistic> statistics) {
    this.layout = layout;
    this.groups = groups;
    this.statistics = statistics;
  }

  /** Returns the runs that the rows are in already, or null if gathering them would pay. */
  public static @Nullable GroupRuns inPlace(
      ColumnLayout column, ObjectColumn groups, Collection<Statistic> statistics) {
    GroupRuns found = new GroupRuns(column, groups, statistics);
    List<Bucket> runs = new ArrayList<>();
    Set<List<Object>> keys = new HashSet<>();
    Bucket last = null;
    for (int row = 0; row < column.rows(); row++) {
      if (column.isNull(row)) {
        continue;
      }
      if (last == null || !found.areAlike(last.firstRow, row) || column.offset(row) != last.next) {
        last = found.bucket(row);
        runs.add(last);
        keys.add(found.key(row));
        if (runs.size() > keys.size() && runs.size() > column.rows() / LONG_RUN) {
          return null;
        }
      }
      last.add(row);
      last.next = column.offset(row) + column.bytes(row);
    }
    runs.forEach(found::add);
    return found;
  }

  /**
   * Gives the rows new places, so that each group has one run of each type. Those left over come
   * first.
   */
  public static GroupRuns gathered(
      ColumnLayout column, ObjectColumn groups, Collection<Statistic> statistics) {
    GroupRuns given = new GroupRuns(column, groups, statistics);
    Map<List<Object>, Bucket> buckets = new LinkedHashMap<>();
    Bucket[] bucketOf = new Bucket[column.rows()];
    Bucket last = null;
    for (int row = 0; row < bucketOf.length; row++) {
      if (!column.isNull(row)) {
        int first = row;
        if (last == null || !given.areAlike(last.firstRow, row)) {
          last = buckets.computeIfAbsent(given.key(row), any -> given.bucket(first));
        }
        last.add(row);
        bucketOf[row] = last;
      }
    }
    List<Bucket> inOrder = new ArrayList<>(buckets.values());
    inOrder.sort(Comparator.comparing(bucket -> !given.isLeftOver(bucket)));
    int end = 0;
    for (Bucket bucket : inOrder) {
      TensorType type = column.type(bucket.firstRow);
      bucket.next = (end + type.dtype().bytes() - 1) & -type.dtype().bytes();
      end = Math.addExact(bucket.next, bucket.rows * type.bytes());
    }
    int[] offsets = new int[bucketOf.length];
    for (int row = 0; row < offsets.length; row++) {
      if (!column.isNull(row)) {
        offsets[row] = bucketOf[row].next;
        bucketOf[row].next += column.bytes(row);
      }
    }
    GroupRuns found = new GroupRuns(column.movedTo(offsets), groups, statistics);
    inOrder.forEach(found::add);
    return found;
  }

  /** Leaves every row to the host, where it lies. */
  public static GroupRuns none(
      ColumnLayout column, ObjectColumn groups, Collection<Statistic> statistics) {
    GroupRuns found = new GroupRuns(column, groups, statistics);
    IntStream.range(0, column.rows()).forEach(found.leftOver::add);
    return found;
  }

  private Bucket bucket(int firstRow) {
    Shape shape = layout.type(firstRow).shape();
    return new Bucket(firstRow, largest(statistic -> statistic.shortestRun(shape)));
  }

  private int largest(ToIntFunction<Statistic> rows) {
    int largest = 0;
    for (Statistic statistic : statistics) {
      largest = Math.max(largest, rows.applyAsInt(statistic));
    }
    return largest;
  }

  private boolean areAlike(int row, int other) {
    return group(row).equals(group(other)) && layout.type(row).equals(layout.type(other));
  }

  private List<Object> key(int row) {
    return List.of(group(row), layout.type(row));
  }

  private boolean isLeftOver(Bucket bucket) {
    return bucket.rows < bucket.shortestRun || layout.bytes(bucket.firstRow) == 0;
  }

  private void add(Bucket bucket) {
    if (isLeftOver(bucket)) {
      // One row stands for any number of empty ones, since no element counts them.
      leftOver.addAll(bucket.few);
      return;
    }
    TensorType type = layout.type(bucket.firstRow);
    statistics.forEach(statistic -> statistic.require(type.shape()));
    int cached = Math.max(CACHED_ROWS, CACHED_BYTES / type.bytes());
    int most = Math.max(cached, largest(statistic -> statistic.uncutRun(type.shape())));
    for (int row = 0; row < bucket.rows; row += most) {
      int offset = layout.offset(bucket.firstRow) + row * type.bytes();
      runs.add(new Run(group(bucket.firstRow), type, Math.min(most, bucket.rows - row), offset));
    }
  }

  public GroupStates group(int row) {
    return (GroupStates) groups.value(row);
  }

  /** Returns where the rows must lie. */
  public ColumnLayout layout() {
    return layout;
  }

  public List<Run> runs() {
    return runs;
  }

  /** Returns the numbers of the rows that are in no run. */
  public List<Integer> leftOver() {
    return leftOver;
  }

  /** Returns the runs as a column of matrices, in the same buffer as {@link #layout}. */
  public ColumnLayout matrices() {
    return new ColumnLayout(
        runs.size(),
        runs.stream()
            .map(
                run ->
                    new TensorType(
                        run.type().dtype(), Shape.of(run.rows(), run.type().shape().size())))
            .toArray(TensorType[]::new),
        runs.stream().mapToInt(Run::offset).toArray());
  }
}
