package io.sparktensor.spark.expression;

import io.sparktensor.gpu.aggregate.TensorStack;
import io.sparktensor.gpu.memory.Heap;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.kernels.ops.WeakNumber;
import io.sparktensor.kernels.plan.Formula;
import io.sparktensor.spark.row.TaskError;
import io.sparktensor.spark.row.TensorSchema;
import io.sparktensor.spark.row.input.SqlArgument;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.util.TypeUtils;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Seq;

/** {@code tensor_stack_agg}. It only moves bytes, so the device has no part in it. */
public final class StackAggregate extends DeclaredAggregate<StackBuffer> {
  private static final long serialVersionUID = 1L;

  private static final int TENSOR = 0;
  private static final int ORDER = 1;
  private static final int PAD_VALUE = 2;

  private transient @Nullable UnsafeProjection projection;

  /** Catalyst copies a node through its public constructor. */
  public StackAggregate(
      CallSite site, Seq<Expression> arguments, int mutableOffset, int inputOffset) {
    super(site, arguments, mutableOffset, inputOffset);
  }

  @Override
  StackAggregate with(Seq<Expression> arguments, int mutableOffset, int inputOffset) {
    return new StackAggregate(site(), arguments, mutableOffset, inputOffset);
  }

  @Override
  public StackBuffer createAggregationBuffer() {
    return new StackBuffer();
  }

  @Override
  public StackBuffer update(StackBuffer buffer, InternalRow input) {
    if (projection == null) {
      projection = UnsafeProjection.create(children());
    }
    UnsafeRow row = projection.apply(input);
    if (!row.anyNull()) {
      add(buffer, row.copy());
    }
    return buffer;
  }

  private void add(StackBuffer buffer, UnsafeRow row) {
    buffer.rows.add(row);
    buffer.bytes += (long) Integer.BYTES + row.getSizeInBytes();
    try {
      if (buffer.bytes > TensorType.MAX_BYTES) {
        throw new TensorException(
            "%s rows of one group take %s bytes; a tensor holds at most %s"
                .formatted(buffer.rows.size(), buffer.bytes, TensorType.MAX_BYTES));
      }
      Heap.require(buffer.bytes, "a group's stack");
    } catch (TensorException e) {
      throw TaskError.of(e.in(prettyName()));
    }
  }

  @Override
  public StackBuffer merge(StackBuffer buffer, StackBuffer other) {
    other.rows.forEach(row -> add(buffer, row));
    return buffer;
  }

  @Override
  public @Nullable Object eval(StackBuffer buffer) {
    Comparator<UnsafeRow> byOrder =
        Comparator.comparing(row -> get(row, ORDER), TypeUtils.getInterpretedOrdering(type(ORDER)));
    buffer.rows.sort(byOrder);
    List<HeapTensor> tensors = new ArrayList<>();
    UnsafeRow last = null;
    try {
      for (UnsafeRow row : buffer.rows) {
        HeapTensor tensor = tensor(get(row, TENSOR));
        if (tensor == null) {
          continue;
        }
        if (last != null) {
          requireFollows(last, row, byOrder);
        }
        tensors.add(tensor);
        last = row;
      }
      return last == null ? null : TensorSchema.struct(TensorStack.stack(tensors, padValue(last)));
    } catch (TensorException e) {
      throw TaskError.of(e.in(prettyName()));
    }
  }

  private void requireFollows(UnsafeRow last, UnsafeRow row, Comparator<UnsafeRow> byOrder) {
    if (byOrder.compare(last, row) == 0) {
      throw new TensorException(
          "two rows of a group have the order %s; break the tie with struct(order, id)"
              .formatted(literal(row, ORDER)));
    }
    if (pads() && !get(last, PAD_VALUE).equals(get(row, PAD_VALUE))) {
      throw new TensorException(
          "pad_value must be the same throughout a group, but is %s and %s"
              .formatted(literal(last, PAD_VALUE), literal(row, PAD_VALUE)));
    }
  }

  private boolean pads() {
    return children().size() > PAD_VALUE;
  }

  private @Nullable WeakNumber padValue(UnsafeRow row) {
    if (!pads()) {
      return null;
    }
    SqlArgument operand =
        new SqlArgument(
            literal(row, PAD_VALUE),
            SqlArgument.Form.NUMBER,
            prettyName(),
            "pad_value",
            null,
            false);
    Formula.NumberLiteral number = (Formula.NumberLiteral) operand.asConstant(true);
    return WeakNumber.literal(prettyName(), number.dtype(), number.bits());
  }

  private Literal literal(UnsafeRow row, int argument) {
    return new Literal(get(row, argument), type(argument));
  }

  private Object get(UnsafeRow row, int argument) {
    return row.get(argument, type(argument));
  }

  private DataType type(int argument) {
    return children().apply(argument).dataType();
  }

  @Override
  public byte[] serialize(StackBuffer buffer) {
    byte[] bytes = new byte[(int) buffer.bytes];
    ByteBuffer target = ByteBuffer.wrap(bytes);
    buffer.rows.forEach(row -> target.putInt(row.getSizeInBytes()).put(row.getBytes()));
    return bytes;
  }

  @Override
  public StackBuffer deserialize(byte[] bytes) {
    StackBuffer buffer = new StackBuffer();
    for (ByteBuffer source = ByteBuffer.wrap(bytes); source.hasRemaining(); ) {
      byte[] fields = new byte[source.getInt()];
      source.get(fields);
      UnsafeRow row = new UnsafeRow(children().size());
      row.pointTo(fields, fields.length);
      add(buffer, row);
    }
    return buffer;
  }
}
