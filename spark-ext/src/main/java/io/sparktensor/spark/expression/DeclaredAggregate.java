package io.sparktensor.spark.expression;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.spark.row.TaskError;
import io.sparktensor.spark.row.input.HeapTensors;
import io.sparktensor.spark.shim.Bases;
import io.sparktensor.spark.shim.CaseNode;
import java.io.Serializable;
import java.util.List;
import java.util.function.Function;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.aggregate.ImperativeAggregate;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Seq;

/**
 * What Catalyst needs of any declared aggregate. The first argument is the tensor.
 *
 * @param <S> a group's state
 */
public abstract class DeclaredAggregate<S> extends Bases.ForAggregate<S>
    implements CaseNode, Serializable {
  private static final long serialVersionUID = 1L;

  private final CallSite site;
  private final Seq<Expression> arguments;
  private final int mutableOffset;
  private final int inputOffset;

  DeclaredAggregate(CallSite site, Seq<Expression> arguments, int mutableOffset, int inputOffset) {
    this.site = site;
    this.arguments = arguments;
    this.mutableOffset = mutableOffset;
    this.inputOffset = inputOffset;
  }

  abstract DeclaredAggregate<S> with(Seq<Expression> arguments, int mutableOffset, int inputOffset);

  CallSite site() {
    return site;
  }

  /** Reads a value of the first argument. Returns null for a NULL tensor. */
  @Nullable HeapTensor tensor(@Nullable Object value) {
    try {
      return value == null
          ? null
          : HeapTensors.read(value, (StructType) arguments.head().dataType());
    } catch (TensorException e) {
      throw TaskError.of(e.in(site.function()));
    }
  }

  @Override
  public DataType dataType() {
    return site.type();
  }

  @Override
  public boolean nullable() {
    return true;
  }

  @Override
  public Seq<Expression> children() {
    return arguments;
  }

  @Override
  public int mutableAggBufferOffset() {
    return mutableOffset;
  }

  @Override
  public int inputAggBufferOffset() {
    return inputOffset;
  }

  @Override
  public ImperativeAggregate withNewMutableAggBufferOffset(int offset) {
    return with(arguments, offset, inputOffset);
  }

  @Override
  public ImperativeAggregate withNewInputAggBufferOffset(int offset) {
    return with(arguments, mutableOffset, offset);
  }

  @Override
  protected Expression withChildren(Seq<Expression> children) {
    return with(children, mutableOffset, inputOffset);
  }

  @Override
  public String prettyName() {
    return site.function();
  }

  @Override
  public String sql() {
    return sql(false);
  }

  @Override
  public String sql(boolean distinct) {
    return marked(Expression::sql, distinct ? "DISTINCT " : "");
  }

  @Override
  public String toString() {
    return toAggString(false);
  }

  @Override
  public String toAggString(boolean distinct) {
    return marked(Expression::toString, distinct ? "distinct " : "");
  }

  /** Prints as any other call does, with {@code mark} before the arguments. */
  private String marked(Function<Expression, String> printer, String mark) {
    String call = CallText.of(site, arguments, false, printer);
    return new StringBuilder(call).insert(site.function().length() + 1, mark).toString();
  }

  @Override
  public List<Object> fields() {
    return List.of(site, arguments, mutableOffset, inputOffset);
  }

  @Override
  @SuppressWarnings("EqualsHashCode") // see CaseNode
  public boolean equals(@Nullable Object other) {
    return hasFieldsOf(other);
  }
}
