package io.sparktensor.spark.catalyst.expression;

import io.sparktensor.kernels.plan.Formula;
import io.sparktensor.spark.catalyst.interop.Scala;
import io.sparktensor.spark.catalyst.version.Bases;
import io.sparktensor.spark.format.HeapTensor;
import java.io.Serializable;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenContext;
import org.apache.spark.sql.catalyst.expressions.codegen.ExprCode;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Seq;

/**
 * Stands for a large argument that is the same for every row. Unlike a literal it is cheap to
 * print, hash, compare and serialise. It is not foldable, or Spark would turn it into one.
 */
public final class Constant extends Bases.ForExpression implements Serializable {
  private static final long serialVersionUID = 1L;

  private final SharedTensor tensor;
  private final DataType type;
  private final boolean weak;

  /** {@code type} is binary or a tensor's; {@code weak} marks an array of plain numbers. */
  Constant(SharedTensor tensor, DataType type, boolean weak) {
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
        : HostFunctions.struct(new HeapTensor(tensor.type(), tensor.data()));
  }

  @Override
  public ExprCode doGenCode(CodegenContext context, ExprCode code) {
    return InterpretedCall.generate(this, context, code);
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
  public Seq<Expression> children() {
    return Scala.seq(List.of());
  }

  @Override
  protected Expression withChildren(Seq<Expression> children) {
    return this;
  }

  @Override
  public int productArity() {
    return 3;
  }

  @Override
  public Object productElement(int index) {
    return List.of(tensor, type, weak).get(index);
  }

  @Override
  public boolean canEqual(Object other) {
    return other instanceof Constant;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Constant constant
        && tensor.equals(constant.tensor)
        && type.equals(constant.type)
        && weak == constant.weak;
  }

  @Override
  public int hashCode() {
    return tensor.hashCode();
  }
}
