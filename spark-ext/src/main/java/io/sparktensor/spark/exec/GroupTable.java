package io.sparktensor.spark.exec;

import io.sparktensor.gpu.aggregate.GroupState;
import io.sparktensor.gpu.aggregate.GroupStates;
import io.sparktensor.gpu.aggregate.Partial;
import io.sparktensor.gpu.aggregate.Statistic;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.ir.Shape;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.JoinedRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.jspecify.annotations.Nullable;

/** The running states of one task's groups, until there are too many to keep. */
public final class GroupTable {
  private static final int MAX_GROUPS = 1 << 15;

  /** If every core runs such a task, their tables take a quarter of the heap. */
  private static final long MAX_BYTES =
      Runtime.getRuntime().maxMemory() / (4L * Runtime.getRuntime().availableProcessors());

  /** A group's state for each statistic, and the row that will carry them on. */
  public final class Group implements GroupStates {
    private final @Nullable GroupState[] states = new GroupState[statistics.size()];
    private @Nullable UnsafeRow carrier;

    @Override
    public void add(int statistic, HeapTensor row) {
      update(statistic, row.type().shape(), state -> state.add(row));
    }

    @Override
    public void add(int statistic, Partial partial) {
      update(statistic, partial.type().shape(), state -> state.add(partial));
    }

    private void update(int statistic, Shape shape, Consumer<GroupState> change) {
      GroupState state = states[statistic];
      if (state == null) {
        state = new GroupState(statistics.get(statistic), shape);
        states[statistic] = state;
      } else {
        bytes -= state.bytes();
      }
      change.accept(state);
      bytes += state.bytes();
    }

    /** Takes a row to carry the states, and gives back the one it replaces, if any. */
    public @Nullable UnsafeRow carryOn(UnsafeRow row) {
      UnsafeRow replaced = carrier;
      carrier = row;
      bytes += row.getSizeInBytes() - (replaced == null ? 0 : replaced.getSizeInBytes());
      return replaced;
    }

    private InternalRow toRow(UnsafeRow key) {
      @Nullable Object[] written = new Object[states.length];
      for (int index = 0; index < states.length; index++) {
        GroupState state = states[index];
        written[index] = state == null ? null : state.toBytes();
      }
      return new JoinedRow(carrier == null ? key : carrier, new GenericInternalRow(written));
    }
  }

  private final List<Statistic> statistics;
  private final Map<UnsafeRow, Group> groups = new LinkedHashMap<>();
  private long bytes;

  public GroupTable(List<Statistic> statistics) {
    this.statistics = statistics;
  }

  /**
   * Borrows the key. Keys are told apart by their bytes; Spark merges those that it counts as equal
   * all the same.
   */
  public Group groupOf(UnsafeRow key) {
    Group group = groups.get(key);
    if (group == null) {
      group = new Group();
      groups.put(key.copy(), group);
      bytes += key.getSizeInBytes();
    }
    return group;
  }

  /** One group is never too many: handing its state on would free nothing. */
  public boolean isFull() {
    return groups.size() >= MAX_GROUPS || (groups.size() > 1 && bytes > MAX_BYTES);
  }

  /**
   * Removes a group. Returns its carrier, or else its key, and then its states; null at the end.
   */
  public @Nullable InternalRow poll() {
    Iterator<Map.Entry<UnsafeRow, Group>> remaining = groups.entrySet().iterator();
    if (!remaining.hasNext()) {
      return null;
    }
    Map.Entry<UnsafeRow, Group> group = remaining.next();
    InternalRow row = group.getValue().toRow(group.getKey());
    remaining.remove();
    return row;
  }
}
