package io.sparktensor.spark.sink;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.write.ZarrEncoding;
import io.sparktensor.spark.row.TensorSchema;
import io.sparktensor.spark.row.input.SqlNumbers;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * The ordinals of the columns of a Zarr write. Those that the reader gives say where a row belongs,
 * and are -1 if absent. The others hold the values.
 */
record ZarrColumns(
    StructType schema, int path, int name, int index, int origin, List<Integer> values)
    implements Serializable {

  static ZarrColumns of(StructType schema) {
    int path = find(schema, "path", StringType.class::isInstance);
    int name = find(schema, "name", StringType.class::isInstance);
    int index = find(schema, "index", SqlNumbers::isInteger);
    int origin =
        find(
            schema,
            "origin",
            type -> type instanceof ArrayType array && SqlNumbers.isInteger(array.elementType()));
    List<Integer> values = new ArrayList<>();
    Set<String> seen = new HashSet<>();
    for (int ordinal = 0; ordinal < schema.size(); ordinal++) {
      StructField column = schema.apply(ordinal);
      try {
        if (!seen.add(column.name())) {
          throw new TensorException("two columns have this name; rename one");
        }
        if (!List.of(path, name, index, origin).contains(ordinal)) {
          checkType(column.dataType());
          if (name < 0) {
            ZarrEncoding.checkName(column.name());
          }
          values.add(ordinal);
        }
      } catch (TensorException e) {
        throw e.in("column " + column.name());
      }
    }
    if (values.isEmpty()) {
      throw new TensorException(
          "zarr needs a column of tensors or numbers, but %s only say where a row belongs"
              .formatted(List.of(schema.fieldNames())));
    }
    return new ZarrColumns(schema, path, name, index, origin, values);
  }

  private static int find(StructType schema, String name, Predicate<DataType> fits) {
    int ordinal = List.of(schema.fieldNames()).indexOf(name);
    return ordinal >= 0 && fits.test(schema.apply(ordinal).dataType()) ? ordinal : -1;
  }

  private static void checkType(DataType type) {
    if (!TensorSchema.isReadable(type) && !SqlNumbers.isElement(type)) {
      throw new TensorException(
          "zarr holds tensors, integers, floats and booleans, not %s; %s, or use format arrow"
              .formatted(
                  type.sql(),
                  SqlNumbers.isNumber(type)
                      ? "cast it to DOUBLE or BIGINT"
                      : "make it a tensor or a number, drop it, give it in the option coordinates"));
    }
  }

  boolean hasTiles() {
    return origin >= 0;
  }

  /** Tells whether only the order of the rows says where each belongs. */
  boolean goesByOrder() {
    return origin < 0 && index < 0;
  }

  /** Returns the array that a column's value belongs to, in a row with this {@code name}. */
  String arrayOf(int ordinal, String rowName) {
    String column = schema.apply(ordinal).name();
    if (name < 0) {
      return column;
    }
    return values.size() == 1 || column.equals("tensor") ? rowName : rowName + "_" + column;
  }
}
