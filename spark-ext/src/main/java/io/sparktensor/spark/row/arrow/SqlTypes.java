package io.sparktensor.spark.row.arrow;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.arrow.NewerArrowType;
import io.sparktensor.spark.format.arrow.TensorCells;
import io.sparktensor.spark.row.TensorSchema;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.apache.arrow.vector.types.FloatingPointPrecision;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.parquet.io.api.Binary;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** The SQL type of each Arrow type. Unsigned integers widen, as in Spark's Parquet reader. */
public final class SqlTypes {
  /** The position of a field that the file lacks, which reads as NULL. */
  static final int MISSING = -1;

  private static final List<Integer> INTEGER_BITS = List.of(8, 16, 32, 64);
  private static final List<Integer> TIME_BITS = List.of(32, 64);
  private static final List<Integer> DECIMAL_BITS = List.of(32, 64, 128, 256);

  private SqlTypes() {}

  public static StructType schema(List<Field> columns) {
    return struct(columns, SqlTypes::ofColumn);
  }

  /** Also checks that the field is well formed, which its decoders rely on. */
  static DataType ofColumn(Field column) {
    try {
      return of(column);
    } catch (TensorException e) {
      throw new TensorException("column '%s': %s".formatted(column.getName(), e.getMessage()), e);
    }
  }

  /**
   * Tells whether a field can be read as a type. That may differ from its own as the types of
   * merged files do: structs have other fields, decimals more digits, and NULLs a type. It may also
   * be the storage of an extension type.
   *
   * @throws TensorException if the type asks for values that have no SQL type
   */
  static boolean isReadable(Field field, DataType wanted) {
    if (isReadAsTensor(field, wanted)) {
      return true;
    }
    DataType stored =
        ofStorage(field)
            .orElseThrow(
                () ->
                    new TensorException(
                        "Arrow's %s has no SQL type; leave it out of the query or the schema"
                            .formatted(field.getType())));
    List<Field> children = field.getChildren();
    if (stored instanceof ArrayType && wanted instanceof ArrayType array) {
      return isReadable(children.get(0), array.elementType());
    }
    if (stored instanceof MapType && wanted instanceof MapType map) {
      List<Field> pair = children.get(0).getChildren();
      return isReadable(pair.get(0), map.keyType()) && isReadable(pair.get(1), map.valueType());
    }
    if (stored instanceof StructType && wanted instanceof StructType struct) {
      boolean readable = TensorSchema.isTensor(stored) || !TensorSchema.isTensor(wanted);
      for (int ordinal = 0; readable && ordinal < struct.size(); ordinal++) {
        int position = find(children, struct, ordinal);
        readable =
            position == MISSING
                || isReadable(children.get(position), struct.apply(ordinal).dataType());
      }
      return readable;
    }
    if (stored instanceof DecimalType narrow && wanted instanceof DecimalType wide) {
      return narrow.scale() == wide.scale() && narrow.precision() <= wide.precision();
    }
    return stored instanceof NullType || stored.equals(wanted);
  }

  /** For a tensor within another value, which is read whole. */
  static boolean isReadAsTensor(Field field, DataType wanted) {
    return TensorCells.isTensor(field)
        && DataType.equalsIgnoreCaseAndNullability(TensorSchema.TYPE, wanted);
  }

  /** Returns the position of the child that a struct's field stands for, or {@link #MISSING}. */
  static int find(List<Field> children, StructType struct, int ordinal) {
    String name = struct.apply(ordinal).name();
    // A struct may have one name twice.
    return ordinal < children.size() && children.get(ordinal).getName().equals(name)
        ? ordinal
        : find(children, name);
  }

  /** Prefers the very name to one in another case, which is what a metastore may have kept. */
  static int find(List<Field> fields, String name) {
    int[] found = positions(fields, name::equals);
    if (found.length == 0) {
      found = positions(fields, name::equalsIgnoreCase);
    }
    if (found.length > 1) {
      throw new TensorException("%s columns are named '%s'".formatted(found.length, name));
    }
    return found.length == 0 ? MISSING : found[0];
  }

  private static int[] positions(List<Field> fields, Predicate<String> matches) {
    return IntStream.range(0, fields.size())
        .filter(position -> matches.test(fields.get(position).getName()))
        .toArray();
  }

  private static StructType struct(List<Field> fields, Function<Field, DataType> types) {
    return new StructType(
        fields.stream()
            .map(field -> DataTypes.createStructField(field.getName(), types.apply(field), true))
            .toArray(StructField[]::new));
  }

  /** A field that has no SQL type is listed as a string, and refused only when it is read. */
  private static DataType of(Field field) {
    DataType stored = ofStorage(field).orElse(DataTypes.StringType);
    return TensorCells.isTensor(field) ? TensorSchema.TYPE : stored;
  }

  private static Optional<DataType> ofStorage(Field field) {
    if (field.getDictionary() != null) {
      ArrowType.Int keys = field.getDictionary().getIndexType();
      requireWidth(keys, keys.getBitWidth(), INTEGER_BITS);
    }
    ArrowType type = field.getType();
    if (NewerArrowType.isView(type)) {
      return Optional.of(
          NewerArrowType.UTF8_VIEW.equals(type) ? DataTypes.StringType : DataTypes.BinaryType);
    }
    return Optional.ofNullable(
        switch (type.getTypeID()) {
          case Null -> DataTypes.NullType;
          case Bool -> DataTypes.BooleanType;
          case Int -> integer((ArrowType.Int) type);
          case FloatingPoint ->
              ((ArrowType.FloatingPoint) type).getPrecision() == FloatingPointPrecision.DOUBLE
                  ? DataTypes.DoubleType
                  : DataTypes.FloatType;
          case Decimal -> decimal((ArrowType.Decimal) type);
          case Utf8, LargeUtf8 -> DataTypes.StringType;
          case Binary, LargeBinary, FixedSizeBinary -> DataTypes.BinaryType;
          case Date -> DataTypes.DateType;
          case Timestamp -> {
            String zone = ((ArrowType.Timestamp) type).getTimezone();
            yield zone == null || zone.isEmpty()
                ? DataTypes.TimestampNTZType
                : DataTypes.TimestampType;
          }
          case Duration -> DataTypes.createDayTimeIntervalType();
          case Time -> {
            requireWidth(type, ((ArrowType.Time) type).getBitWidth(), TIME_BITS);
            yield DataTypes.createDayTimeIntervalType();
          }
          case List, LargeList, FixedSizeList ->
              DataTypes.createArrayType(of(children(field, 1).get(0)));
          case Map -> {
            Field entries = children(field, 1).get(0);
            if (!(entries.getType() instanceof ArrowType.Struct)
                || entries.getDictionary() != null) {
              throw new TensorException("a map's entries are not a plain struct");
            }
            List<Field> pair = children(entries, 2);
            yield DataTypes.createMapType(of(pair.get(0)), of(pair.get(1)));
          }
          case Struct -> struct(field.getChildren(), SqlTypes::of);
          default -> null;
        });
  }

  private static List<Field> children(Field field, int count) {
    if (field.getChildren().size() != count) {
      throw new TensorException(
          "%s has %s children, not %s"
              .formatted(field.getType(), field.getChildren().size(), count));
    }
    return field.getChildren();
  }

  private static void requireWidth(ArrowType type, int bits, List<Integer> allowed) {
    if (!allowed.contains(bits)) {
      throw new TensorException("%s has %s bits, not one of %s".formatted(type, bits, allowed));
    }
  }

  private static DataType integer(ArrowType.Int type) {
    requireWidth(type, type.getBitWidth(), INTEGER_BITS);
    return switch (type.getIsSigned() ? type.getBitWidth() : 2 * type.getBitWidth()) {
      case 8 -> DataTypes.ByteType;
      case 16 -> DataTypes.ShortType;
      case 32 -> DataTypes.IntegerType;
      case 64 -> DataTypes.LongType;
      default -> DataTypes.createDecimalType(20, 0);
    };
  }

  private static @Nullable DataType decimal(ArrowType.Decimal type) {
    requireWidth(type, type.getBitWidth(), DECIMAL_BITS);
    return type.getPrecision() < 1
            || type.getPrecision() > DecimalType.MAX_PRECISION()
            || type.getScale() < 0
            || type.getScale() > type.getPrecision()
        ? null
        : DataTypes.createDecimalType(type.getPrecision(), type.getScale());
  }
}
