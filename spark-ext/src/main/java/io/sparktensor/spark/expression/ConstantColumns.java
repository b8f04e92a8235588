package io.sparktensor.spark.expression;

import io.sparktensor.spark.shim.Internals;
import java.lang.reflect.Array;
import java.util.Arrays;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Literal$;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.GenericArrayData;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;

/**
 * Makes columns of large arguments for the Java and Python functions. A literal would be printed in
 * full with the column and with the plan as it was before analysis. Spark Connect cannot carry
 * these.
 */
public final class ConstantColumns {
  private ConstantColumns() {}

  /**
   * Takes binary, or arrays of a primitive type nested to any depth. Returns null if it is small.
   */
  public static @Nullable Column of(Object array) {
    Literal empty =
        Literal$.MODULE$.apply(Array.newInstance(array.getClass().getComponentType(), 0));
    DataType type = empty.dataType();
    Object value = array instanceof byte[] ? array : nested(array);
    BroadcastConstant constant = Constants.large(value, type, PlainNumbers.isPlainArray(empty));
    return constant == null ? null : Internals.column(constant);
  }

  private static @Nullable Object nestedOrNull(@Nullable Object array) {
    return array == null ? null : nested(array);
  }

  private static ArrayData nested(Object array) {
    return array instanceof Object[] rows
        ? new GenericArrayData(Arrays.stream(rows).map(ConstantColumns::nestedOrNull).toArray())
        : ArrayData.toArrayData(array);
  }
}
