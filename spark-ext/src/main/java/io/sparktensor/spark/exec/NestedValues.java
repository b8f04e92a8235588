package io.sparktensor.spark.exec;

import io.sparktensor.spark.expression.DeclaredAggregate;
import io.sparktensor.spark.expression.DeclaredCall;
import io.sparktensor.spark.row.TensorSchema;
import io.sparktensor.spark.shim.Scala;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.JoinedRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructType;

/**
 * The nested values that some expressions read of a columnar batch. They are copied into a row of
 * Spark's own layout first: an interpreted expression takes a NULL in a columnar array, map or
 * struct for a zero.
 */
final class NestedValues implements Serializable {
  private static final long serialVersionUID = 1L;

  private final int columns;
  private final List<Expression> copied = new ArrayList<>();

  NestedValues(int columns) {
    this.columns = columns;
  }

  /** Returns a bound expression as one that reads the rows of {@link #newCopier}. */
  Expression redirect(Expression expression) {
    return expression instanceof BoundReference ? expression : inside(expression);
  }

  private Expression inside(Expression expression) {
    if (isColumnOrField(expression)) {
      return isSafe(expression) ? expression : copyOf(expression);
    }
    boolean checksNulls =
        expression instanceof DeclaredCall
            || expression instanceof DeclaredAggregate
            || expression instanceof IsNull
            || expression instanceof IsNotNull;
    return expression.mapChildren(checksNulls ? this::redirect : this::inside);
  }

  private static boolean isColumnOrField(Expression expression) {
    return expression instanceof BoundReference
        || (expression instanceof GetStructField field && isColumnOrField(field.child()));
  }

  /** A vector gives null for a NULL string, binary value or struct, but a number cannot be null. */
  private static boolean isSafe(Expression value) {
    DataType type = value.dataType();
    boolean nested =
        type instanceof ArrayType || type instanceof MapType || type instanceof StructType;
    return type instanceof BinaryType
        || type instanceof StringType
        || TensorSchema.isReadable(type)
        || (value instanceof BoundReference && !nested);
  }

  private Expression copyOf(Expression value) {
    if (!copied.contains(value)) {
      copied.add(value);
    }
    return new BoundReference(columns + copied.indexOf(value), value.dataType(), value.nullable());
  }

  /** Returns what appends the copies to a batch's row. Its result is good until its next call. */
  UnaryOperator<InternalRow> newCopier() {
    if (copied.isEmpty()) {
      return row -> row;
    }
    UnsafeProjection copies = UnsafeProjection.create(Scala.seq(copied));
    JoinedRow joined = new JoinedRow();
    return row -> joined.apply(row, copies.apply(row));
  }
}
