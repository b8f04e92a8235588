package io.sparktensor.spark.expression;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.plan.Formula;
import io.sparktensor.spark.format.HadoopModel;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.unsafe.types.UTF8String;
import scala.collection.immutable.Seq;

/**
 * The path of a model, with the session's settings for its file system, which a task would lack.
 */
public final class ModelPath extends InterpretedExpression {
  private static final long serialVersionUID = 1L;

  private final String written;
  private final HadoopModel model;

  ModelPath(String written, HadoopModel model) {
    this.written = written;
    this.model = model;
  }

  /**
   * Returns what stands for a model argument in its call: this for a path, and else the argument.
   */
  static Expression of(Expression argument) {
    boolean isPath = argument.dataType() instanceof StringType;
    Literal literal = isPath ? Constants.literal(argument) : null;
    if (isPath ? literal == null : !Constants.isSameForEveryRow(argument)) {
      throw new TensorException(
          "model must be a constant, but is %s; for several models, filter the rows of each"
              .formatted(argument.sql()));
    }
    if (literal == null || literal.value() == null) {
      return argument;
    }
    String path = literal.value().toString();
    return new ModelPath(
        path, new HadoopModel(path, SparkSession.active().sessionState().newHadoopConf()));
  }

  Formula formula() {
    return new Formula.ValueLiteral(model.localIfPossible());
  }

  @Override
  public DataType dataType() {
    return DataTypes.StringType;
  }

  @Override
  public Object eval(InternalRow input) {
    return UTF8String.fromString(written);
  }

  @Override
  public String sql() {
    return Literal.create(written, DataTypes.StringType).sql();
  }

  @Override
  public String toString() {
    return written;
  }

  @Override
  protected Expression withChildren(Seq<Expression> children) {
    return this;
  }

  @Override
  public List<Object> fields() {
    return List.of(written, model);
  }
}
