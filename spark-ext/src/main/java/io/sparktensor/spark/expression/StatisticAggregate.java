package io.sparktensor.spark.expression;

import io.sparktensor.gpu.aggregate.GroupState;
import io.sparktensor.gpu.aggregate.Statistic;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.Implementation;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.spark.row.TaskError;
import io.sparktensor.spark.row.TensorSchema;
import io.sparktensor.spark.shim.Scala;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Seq;

/**
 * An aggregate that computes a {@link Statistic}. It takes rows one at a time, unless the planner
 * has replaced its arguments with a column of the states that the device made of them. A group has
 * no state until it has a row that is not NULL.
 */
public final class StatisticAggregate extends DeclaredAggregate<AtomicReference<GroupState>> {
  private static final long serialVersionUID = 1L;

  private final Implementation.Aggregate kind;
  private final long defaultDdof;

  /** Catalyst copies a node through its public constructor. */
  public StatisticAggregate(
      CallSite site, Seq<Expression> arguments, int mutableOffset, int inputOffset) {
    super(site, arguments, mutableOffset, inputOffset);
    kind = (Implementation.Aggregate) site.declaration().implementation();
    defaultDdof =
        site.declaration().parameters().stream()
            .filter(parameter -> parameter.name().equals("ddof"))
            .mapToLong(parameter -> (Long) Objects.requireNonNull(parameter.defaultValue()))
            .findAny()
            .orElse(0);
  }

  private boolean takesStates() {
    return children().head().dataType() instanceof BinaryType;
  }

  @Override
  StatisticAggregate with(Seq<Expression> arguments, int mutableOffset, int inputOffset) {
    return new StatisticAggregate(site(), arguments, mutableOffset, inputOffset);
  }

  /** Returns this aggregate as a column of our operator, which gives {@link GroupState#toBytes}. */
  public StatisticAggregate givingStates(Seq<Expression> arguments) {
    CallSite site = site();
    return new StatisticAggregate(
        new CallSite(
            site.function(), site.parameters(), site.weak(), site.names(), DataTypes.BinaryType),
        arguments,
        0,
        0);
  }

  /** Returns this aggregate as one that merges a column of {@link GroupState#toBytes}. */
  public StatisticAggregate merging(Attribute states) {
    return with(Scala.seq(List.of(states)), 0, 0);
  }

  /** Returns what is computed of every row, or null if that is not known before the rows are. */
  public @Nullable Statistic constantStatistic() {
    boolean constant =
        Scala.list(children()).stream()
            .skip(1)
            .allMatch(setting -> Constants.literal(setting) != null);
    return constant && !takesStates() ? statistic(InternalRow.empty()) : null;
  }

  /** Returns null if an argument is NULL. */
  private @Nullable Statistic statistic(InternalRow row) {
    long ddof = defaultDdof;
    boolean skipNan = false;
    for (int index = 1; index < children().size(); index++) {
      Object value = children().apply(index).eval(row);
      if (value == null) {
        return null;
      } else if (value instanceof Boolean flag) {
        skipNan = flag;
      } else {
        ddof = ((Number) value).longValue();
      }
    }
    return new Statistic(kind, ddof, skipNan);
  }

  @Override
  public AtomicReference<GroupState> createAggregationBuffer() {
    return new AtomicReference<>();
  }

  @Override
  public AtomicReference<GroupState> update(AtomicReference<GroupState> buffer, InternalRow input) {
    Object value = children().head().eval(input);
    if (takesStates()) {
      return value == null ? buffer : merge(buffer, deserialize((byte[]) value));
    }
    HeapTensor row = tensor(value);
    Statistic statistic = row == null ? null : statistic(input);
    if (row != null && statistic != null) {
      try {
        GroupState state =
            buffer.updateAndGet(
                known -> known != null ? known : new GroupState(statistic, row.type().shape()));
        state.requireSame(statistic);
        state.add(row);
      } catch (TensorException e) {
        throw TaskError.of(e);
      }
    }
    return buffer;
  }

  @Override
  public AtomicReference<GroupState> merge(
      AtomicReference<GroupState> buffer, AtomicReference<GroupState> other) {
    GroupState own = buffer.get();
    GroupState theirs = other.get();
    if (own == null) {
      buffer.set(theirs);
    } else if (theirs != null) {
      try {
        own.add(theirs);
      } catch (TensorException e) {
        throw TaskError.of(e);
      }
    }
    return buffer;
  }

  @Override
  public @Nullable Object eval(AtomicReference<GroupState> buffer) {
    GroupState state = buffer.get();
    return state == null ? null : TensorSchema.struct(TaskError.around(state::result));
  }

  @Override
  public byte[] serialize(AtomicReference<GroupState> buffer) {
    GroupState state = buffer.get();
    return state == null ? new byte[0] : state.toBytes();
  }

  @Override
  public AtomicReference<GroupState> deserialize(byte[] bytes) {
    return new AtomicReference<>(bytes.length == 0 ? null : GroupState.fromBytes(bytes));
  }
}
