package io.sparktensor.spark.expression;

import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.plan.Formula;
import io.sparktensor.spark.row.TensorSchema;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DataType;
import scala.collection.immutable.Seq;

/**
 * Stands for a large argument that is the same for every row. Unlike a literal it is cheap to
 * print, hash, compare and serialise. It is not foldable, or Spark would turn it into one.
 */
public final class BroadcastConstant extends InterpretedExpression {
  private static final long serialVersionUID = 1L;

  private final SharedTensor tensor;
  private final DataType type;
  private final boolean weak;

  /** {@code type} is binary or a tensor's; {@code weak} marks an array of plain numbers. */
  BroadcastConstant(SharedTensor tensor, DataType type, boolean weak) {
    this.tensor = tensor;
    this.type = type;
    this.weak = weak;
  }

  Formula.TensorLiteral literal() {
    return tensor.literal(weak);
  }

  void share() {
    tensor.share();
  }

  @Override
  public DataType dataType() {
    return type;
  }

  @Override
  public boolean nullable() {
    return false;
  }

  @Override
  public Object eval(InternalRow input) {
    return type instanceof BinaryType
        ? tensor.data()
        : TensorSchema.struct(new HeapTensor(tensor.type(), tensor.data()));
  }

  @Override
  public String sql() {
    return toString();
  }

  @Override
  public String toString() {
    return "<" + (type instanceof BinaryType ? tensor.type().bytes() + " bytes" : tensor) + ">";
  }

  @Override
  protected Expression withChildren(Seq<Expression> children) {
    return this;
  }

  @Override
  public List<Object> fields() {
    return List.of(tensor, type, weak);
  }
}
