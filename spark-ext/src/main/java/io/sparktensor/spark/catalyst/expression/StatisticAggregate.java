package io.sparktensor.spark.catalyst.expression;

import io.sparktensor.spark.catalyst.aggregate.GroupState;
import io.sparktensor.spark.catalyst.aggregate.Statistic;
import io.sparktensor.spark.catalyst.interop.Scala;
import io.sparktensor.spark.format.HeapTensor;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.types.BinaryType;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Seq;

/**
 * An aggregate that computes a {@link Statistic}. It takes rows one at a time, unless the planner
 * has replaced its arguments with a column of the states that the device made of them.
 */
public final class StatisticAggregate extends DeclaredAggregate<StatisticAggregate.Buffer> {
  private static final long serialVersionUID = 1L;

  /** Holds no state until the group has a row that is not NULL. */
  public static final class Buffer {
    private @Nullable GroupState state;

    private Buffer add(@Nullable GroupState other) {
      if (state == null) {
        state = other;
      } else if (other != null) {
        state.add(other);
      }
      return this;
    }
  }

  private final Statistic.Kind kind;

  /** Catalyst copies a node through its public constructor. */
  public StatisticAggregate(
      CallSite site, Seq<Expression> arguments, int mutableOffset, int inputOffset) {
    super(site, arguments, mutableOffset, inputOffset);
    kind = Statistic.Kind.of(site.function());
  }

  private boolean takesStates() {
    return children().head().dataType() instanceof BinaryType;
  }

  @Override
  StatisticAggregate with(Seq<Expression> arguments, int mutableOffset, int inputOffset) {
    return new StatisticAggregate(site(), arguments, mutableOffset, inputOffset);
  }

  /** Returns this aggregate as one that merges a column of {@link GroupState#toBytes}. */
  public StatisticAggregate merging(Attribute states) {
    return with(Scala.seq(List.of(states)), 0, 0);
  }

  /** Returns what is computed of every row, or null if that is not known before the rows are. */
  public @Nullable Statistic constantStatistic() {
    boolean constant = Scala.list(children()).stream().skip(1).allMatch(Expression::foldable);
    return constant && !takesStates() ? statistic(InternalRow.empty()) : null;
  }

  /** Returns null if an argument is NULL. */
  private @Nullable Statistic statistic(InternalRow row) {
    long ddof = 0;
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
  public Buffer createAggregationBuffer() {
    return new Buffer();
  }

  @Override
  public Buffer update(Buffer buffer, InternalRow input) {
    Object value = children().head().eval(input);
    if (takesStates()) {
      return value == null ? buffer : buffer.add(GroupState.fromBytes((byte[]) value));
    }
    HeapTensor row = tensor(value);
    Statistic statistic = row == null ? null : statistic(input);
    if (row != null && statistic != null) {
      if (buffer.state == null) {
        buffer.state = new GroupState(statistic, row.type().shape());
      }
      buffer.state.requireSame(statistic);
      buffer.state.add(row);
    }
    return buffer;
  }

  @Override
  public Buffer merge(Buffer buffer, Buffer other) {
    return buffer.add(other.state);
  }

  @Override
  public @Nullable Object eval(Buffer buffer) {
    return buffer.state == null ? null : HostFunctions.struct(buffer.state.result());
  }

  @Override
  public byte[] serialize(Buffer buffer) {
    return buffer.state == null ? new byte[0] : buffer.state.toBytes();
  }

  @Override
  public Buffer deserialize(byte[] bytes) {
    return new Buffer().add(bytes.length == 0 ? null : GroupState.fromBytes(bytes));
  }
}
