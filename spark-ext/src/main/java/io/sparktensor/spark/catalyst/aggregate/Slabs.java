package io.sparktensor.spark.catalyst.aggregate;

import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.memory.Heap;
import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.format.HeapTensor;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.apache.arrow.memory.ArrowBuf;
import org.jspecify.annotations.Nullable;

/**
 * One batch of a tensor column as the device folds it. A slab is some rows of one group and type
 * that lie end to end, and so are one tensor. Rows that already lie so are not copied.
 *
 * @param <G> a group
 */
public final class Slabs<G> implements AutoCloseable {
  /** {@code rows} tensors of {@code type}, from {@code offset} on. */
  public record Slab<G>(G group, TensorType type, int rows, int offset) {
    int end() {
      return offset + rows * type.bytes();
    }
  }

  private record Bucket<G>(G group, TensorType type) {}

  /** From this length on, a partial result for each run costs less than a copy of its rows. */
  private static final int LONG_RUN = 64;

  /**
   * A fold reads one cache line of each row in turn, so a slab is cut where those would no longer
   * stay in a CPU's cache. On a GPU that makes more work-items.
   */
  private static final int CACHED_ROWS = 256;

  private static final int CACHED_BYTES = 256 << 10;

  private final List<Slab<G>> slabs = new ArrayList<>();
  private final ArrowBuf data;

  /**
   * Borrows {@code column}, of which {@code groups} has an entry for each row. Rows that are not
   * worth the device, because they are empty or alone in their group, go to {@code leftOver}.
   */
  public Slabs(
      TensorColumn column, List<G> groups, HostMemory memory, BiConsumer<G, HeapTensor> leftOver) {
    List<Slab<G>> runs = runs(column, groups);
    Map<Bucket<G>, List<Slab<G>>> buckets = new LinkedHashMap<>();
    for (Slab<G> run : runs) {
      buckets
          .computeIfAbsent(new Bucket<>(run.group(), run.type()), any -> new ArrayList<>(1))
          .add(run);
    }
    if (buckets.size() == runs.size() || runs.size() <= groups.size() / LONG_RUN) {
      for (Slab<G> run : runs) {
        add(run, column.data(), leftOver);
      }
      data = column.data();
      data.getReferenceManager().retain();
      return;
    }
    int bytes = runs.get(runs.size() - 1).end() - runs.get(0).offset();
    try (Scope scope = new Scope()) {
      data = scope.own(memory.allocate(bytes + (long) buckets.size() * Long.BYTES));
      int end = 0;
      for (List<Slab<G>> bucket : buckets.values()) {
        Slab<G> joined = join(bucket, column.data(), data, end);
        add(joined, data, leftOver);
        end = joined.end();
      }
      scope.release();
    }
  }

  private static <G> List<Slab<G>> runs(TensorColumn column, List<G> groups) {
    List<Slab<G>> runs = new ArrayList<>();
    for (int row = 0; row < groups.size(); ) {
      int first = row++;
      if (column.isNull(first)) {
        continue;
      }
      G group = groups.get(first);
      TensorType type = column.type(first);
      int rows = 1;
      for (; row < groups.size(); row++) {
        if (column.isNull(row)) {
          continue;
        }
        if (!groups.get(row).equals(group)
            || !column.type(row).equals(type)
            || column.offset(row) != column.offset(first) + rows * type.bytes()) {
          break;
        }
        rows++;
      }
      runs.add(new Slab<>(group, type, rows, column.offset(first)));
    }
    return runs;
  }

  private static <G> Slab<G> join(List<Slab<G>> runs, ArrowBuf source, ArrowBuf target, int from) {
    TensorType type = runs.get(0).type();
    int start = (from + type.dtype().bytes() - 1) & -type.dtype().bytes();
    int rows = 0;
    for (Slab<G> run : runs) {
      target.setBytes(
          start + (long) rows * type.bytes(), source, run.offset(), run.end() - run.offset());
      rows += run.rows();
    }
    return new Slab<>(runs.get(0).group(), type, rows, start);
  }

  private void add(Slab<G> run, ArrowBuf source, BiConsumer<G, HeapTensor> leftOver) {
    TensorType type = run.type();
    if (run.rows() == 1 || type.bytes() == 0) {
      byte[] row = Heap.allocate(type.bytes(), "a tensor to aggregate");
      source.getBytes(run.offset(), row);
      // One row stands for any number of empty ones, since no element counts them.
      leftOver.accept(run.group(), new HeapTensor(type, row));
      return;
    }
    int most = Math.max(CACHED_ROWS, CACHED_BYTES / type.bytes());
    for (int row = 0; row < run.rows(); row += most) {
      int rows = Math.min(most, run.rows() - row);
      slabs.add(new Slab<>(run.group(), type, rows, run.offset() + row * type.bytes()));
    }
  }

  public List<Slab<G>> list() {
    return slabs;
  }

  /**
   * Returns a column of {@code rows} rows that has the slabs from row {@code first} on, as
   * matrices, and is NULL elsewhere. The caller closes it.
   */
  public TensorColumn column(int first, int rows) {
    @Nullable TensorType[] types = new TensorType[rows];
    int[] offsets = new int[rows];
    int end = slabs.isEmpty() ? 0 : slabs.get(0).offset();
    for (int row = 0; row < rows; row++) {
      offsets[row] = end;
      if (row >= first && row - first < slabs.size()) {
        Slab<G> slab = slabs.get(row - first);
        types[row] =
            new TensorType(slab.type().dtype(), Shape.of(slab.rows(), slab.type().shape().size()));
        offsets[row] = slab.offset();
        end = slab.end();
      }
    }
    data.getReferenceManager().retain();
    return new TensorColumn(data, rows, types, offsets);
  }

  @Override
  public void close() {
    data.close();
  }
}
