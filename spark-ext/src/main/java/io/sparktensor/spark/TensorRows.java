package io.sparktensor.spark;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.row.TensorSchema;
import io.sparktensor.spark.shim.Scala;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.api.java.UDF2;
import org.apache.spark.sql.catalyst.expressions.GenericRowWithSchema;
import org.jspecify.annotations.Nullable;

/**
 * Turns {@link Tensor}s into Spark's rows and back, so that the class itself loads without Spark.
 */
final class TensorRows {
  private TensorRows() {}

  static UDF1<@Nullable Object, @Nullable Row> onRows(UDF1<Tensor, @Nullable Tensor> function) {
    return value -> {
      Tensor tensor = argument(value);
      return tensor == null ? null : result(function.call(tensor));
    };
  }

  static UDF2<@Nullable Object, @Nullable Object, @Nullable Row> onRows(
      UDF2<Tensor, Tensor, @Nullable Tensor> function) {
    return (first, second) -> {
      Tensor a = argument(first);
      Tensor b = argument(second);
      return a == null || b == null ? null : result(function.call(a, b));
    };
  }

  /** As for the built-in functions, a struct whose data is NULL is a NULL tensor. */
  private static @Nullable Tensor argument(@Nullable Object value) {
    if (value instanceof Row row) {
      return fits(row) && field(row, TensorSchema.DATA) == null ? null : read(row);
    }
    if (value != null) {
      throw new TensorException(
          "the function takes tensors, but got a value of %s; tensor() makes one of an array or a number"
              .formatted(value.getClass().getName()));
    }
    return null;
  }

  private static @Nullable Row result(@Nullable Tensor tensor) {
    return tensor == null ? null : write(tensor);
  }

  static Tensor read(@Nullable Row row) {
    if (row == null) {
      throw new TensorException("the tensor is NULL");
    }
    if (fits(row)
        && field(row, TensorSchema.DTYPE) instanceof String dtype
        && field(row, TensorSchema.DATA) instanceof byte[] data) {
      return Tensor.fromBytes(data, DType.of(dtype), lengths(field(row, TensorSchema.SHAPE)));
    }
    throw new TensorException(
        "a tensor is a %s with no NULL field, not %s"
            .formatted(
                TensorSchema.TYPE.simpleString(), row.schema() == null ? row : row.schema().sql()));
  }

  private static boolean fits(Row row) {
    return row.schema() == null
        ? row.size() == TensorSchema.TYPE.size()
        : TensorSchema.isReadable(row.schema());
  }

  private static @Nullable Object field(Row row, String name) {
    return row.get(
        row.schema() == null ? TensorSchema.TYPE.fieldIndex(name) : row.fieldIndex(name));
  }

  private static int[] lengths(@Nullable Object shape) {
    if (shape instanceof int[] lengths) {
      return lengths;
    }
    Object list = shape instanceof scala.collection.Seq<?> seq ? Scala.list(seq) : shape;
    if (list instanceof List<?> lengths && lengths.stream().allMatch(TensorRows::isInt)) {
      return lengths.stream().mapToInt(length -> ((Number) length).intValue()).toArray();
    }
    throw new TensorException("a tensor's shape is an array<int> with no NULL, not " + list);
  }

  /** PySpark infers a shape of BIGINT. */
  private static boolean isInt(@Nullable Object length) {
    return length instanceof Integer || (length instanceof Long wide && wide == wide.intValue());
  }

  static Row write(Tensor tensor) {
    Object shape = Scala.seq(Arrays.stream(tensor.shape()).boxed().toList());
    return new GenericRowWithSchema(
        new Object[] {tensor.dtype().toString(), shape, tensor.toBytes()}, TensorSchema.TYPE);
  }
}
