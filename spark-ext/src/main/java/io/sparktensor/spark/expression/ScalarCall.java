package io.sparktensor.spark.expression;

import io.sparktensor.gpu.aggregate.HostConcatenation;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.Declaration;
import io.sparktensor.kernels.functions.Implementation;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.kernels.ops.Concatenation;
import io.sparktensor.kernels.ops.Draws;
import io.sparktensor.spark.row.TaskError;
import io.sparktensor.spark.row.TensorSchema;
import io.sparktensor.spark.row.input.HeapTensors;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Objects;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Seq;

/**
 * A call that has no batch to run in, so that Spark evaluates it like a function of its own: a
 * draw, or the concatenation of an array whose length only the row tells.
 */
public final class ScalarCall extends DeclaredCall {
  private static final long serialVersionUID = 1L;

  private final boolean draws;
  private final long function;
  private final Number defaultOption;

  public ScalarCall(CallSite site, Seq<Expression> arguments) {
    super(site, arguments);
    draws = declaration().implementation() == Implementation.Builtin.RANDOM_UNIFORM;
    function = Draws.digest(site.function().getBytes(StandardCharsets.UTF_8));
    defaultOption =
        (Number) Objects.requireNonNull(declaration().parameters().get(1).defaultValue());
  }

  @Override
  public @Nullable Object eval(InternalRow input) {
    Object value = children().head().eval(input);
    Number option =
        children().size() > 1 ? (Number) children().apply(1).eval(input) : defaultOption;
    if (value == null || option == null) {
      return null;
    }
    try {
      return draws
          ? (Object) Draws.uniform(function, option.longValue(), key(value), 0)
          : concatenate((ArrayData) value, option.longValue());
    } catch (TensorException e) {
      if (isLenient()) {
        return null;
      }
      throw TaskError.inCall(e.in(site().function()));
    }
  }

  private static long key(Object key) {
    if (key instanceof Number whole) {
      return whole.longValue();
    }
    return Draws.digest(key instanceof UTF8String text ? text.getBytes() : (byte[]) key);
  }

  private @Nullable InternalRow concatenate(ArrayData array, long axis) {
    List<HeapTensor> tensors = HeapTensors.readAll(array, (ArrayType) children().head().dataType());
    if (tensors == null) {
      return null;
    }
    boolean stacks = declaration().has(Declaration.Trait.STACKS);
    return TensorSchema.struct(
        HostConcatenation.of(stacks ? layers(tensors, axis) : tensors, axis));
  }

  private static List<HeapTensor> layers(List<HeapTensor> tensors, long axis) {
    Shape layer = Concatenation.layer(tensors.stream().map(t -> t.type().shape()).toList(), axis);
    return tensors.stream()
        .map(t -> new HeapTensor(new TensorType(t.type().dtype(), layer), t.data()))
        .toList();
  }

  @Override
  ScalarCall at(CallSite site) {
    return new ScalarCall(site, children());
  }

  @Override
  protected Expression withChildren(Seq<Expression> children) {
    return new ScalarCall(site(), children);
  }
}
