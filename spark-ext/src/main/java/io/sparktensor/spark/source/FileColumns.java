package io.sparktensor.spark.source;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.row.TensorSchema;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * The columns of one file, or of several taken together.
 *
 * @param kind that of the first file
 * @param schema has the type of NULL wherever a file has no values and so gave no type
 * @param untyped what that becomes if no other file gives one
 */
record FileColumns(FileKind kind, StructType schema, DataType untyped) {
  /** How the columns of a further file are taken in. */
  record Merging(boolean addsColumns, boolean caseSensitive) {}

  FileColumns(FileKind kind, StructType schema) {
    this(kind, schema, DataTypes.NullType);
  }

  /** Tells whether there are columns, and each has a type. */
  boolean isComplete() {
    return schema.size() > 0 && !schema.existsRecursively(type -> type instanceof NullType);
  }

  StructType finalSchema() {
    return kind == FileKind.SHARD && schema.size() == 0
        ? ShardSplit.OWN_COLUMNS
        : (StructType) withUntyped(schema, untyped);
  }

  /** Replaces the type of NULL, at any depth. */
  static DataType withUntyped(DataType type, DataType untyped) {
    if (type instanceof ArrayType array) {
      return new ArrayType(withUntyped(array.elementType(), untyped), array.containsNull());
    }
    if (type instanceof MapType map) {
      return new MapType(
          withUntyped(map.keyType(), untyped),
          withUntyped(map.valueType(), untyped),
          map.valueContainsNull());
    }
    if (type instanceof StructType struct) {
      return new StructType(
          Arrays.stream(struct.fields())
              .map(field -> retyped(field, withUntyped(field.dataType(), untyped)))
              .toArray(StructField[]::new));
    }
    return type instanceof NullType ? untyped : type;
  }

  /**
   * Takes the types that are missing here from another file. If columns are added too, two types
   * that do not agree are an error; else that is left for the queries that read the column.
   */
  FileColumns merge(FileColumns other, Merging merging) {
    if (schema.size() == 0) {
      return other;
    }
    return new FileColumns(
        kind,
        merge(schema, other.schema, "", merging),
        untyped instanceof NullType ? other.untyped : untyped);
  }

  private static StructType merge(StructType left, StructType right, String path, Merging merging) {
    List<StructField> fields = new ArrayList<>(List.of(left.fields()));
    Map<String, Integer> positions =
        new TreeMap<>(
            merging.caseSensitive() ? Comparator.naturalOrder() : String.CASE_INSENSITIVE_ORDER);
    for (int position = 0; position < fields.size(); position++) {
      positions.put(fields.get(position).name(), position);
    }
    for (StructField field : right.fields()) {
      Integer position = positions.get(field.name());
      if (position != null) {
        StructField known = fields.get(position);
        fields.set(
            position,
            retyped(
                known, merge(known.dataType(), field.dataType(), path + known.name(), merging)));
      } else if (merging.addsColumns()) {
        fields.add(field);
      }
    }
    return new StructType(fields.toArray(StructField[]::new));
  }

  private static DataType merge(DataType left, DataType right, String path, Merging merging) {
    if (left.equals(right) || right instanceof NullType) {
      return left;
    }
    if (left instanceof NullType) {
      return right;
    }
    if (left instanceof ArrayType a && right instanceof ArrayType b) {
      return DataTypes.createArrayType(merge(a.elementType(), b.elementType(), path, merging));
    }
    if (left instanceof MapType a && right instanceof MapType b) {
      return DataTypes.createMapType(
          merge(a.keyType(), b.keyType(), path, merging),
          merge(a.valueType(), b.valueType(), path, merging));
    }
    if (left instanceof StructType a
        && right instanceof StructType b
        && TensorSchema.isTensor(a) == TensorSchema.isTensor(b)) {
      return merge(a, b, path + ".", merging);
    }
    if (!merging.addsColumns()) {
      return left;
    }
    if (left instanceof DecimalType a && right instanceof DecimalType b && a.scale() == b.scale()) {
      return a.precision() < b.precision() ? b : a;
    }
    throw new TensorException(
        "column '%s' has %s in this file, but %s in an earlier one; read such files apart"
            .formatted(path, right.catalogString(), left.catalogString()));
  }

  private static StructField retyped(StructField field, DataType type) {
    return new StructField(field.name(), type, true, field.metadata());
  }
}
