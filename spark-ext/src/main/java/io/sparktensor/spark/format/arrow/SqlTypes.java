package io.sparktensor.spark.format.arrow;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.column.TensorSchema;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.arrow.vector.types.FloatingPointPrecision;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** The SQL type of each Arrow type. Unsigned integers widen, as in Spark's Parquet reader. */
final class SqlTypes {
  private static final List<Integer> INTEGER_BITS = List.of(8, 16, 32, 64);
  private static final List<Integer> DECIMAL_BITS = List.of(32, 64, 128, 256);

  private SqlTypes() {}

  static StructType schema(List<Field> columns) {
    return struct(columns, SqlTypes::ofColumn);
  }

  /** Also checks that the field is well formed, which its decoders rely on. */
  static DataType ofColumn(Field column) {
    // CanonicalTensor's errors name their column already.
    return CanonicalTensor.of(column).isPresent() ? of(column) : naming(column);
  }

  private static DataType naming(Field column) {
    try {
      return of(column);
    } catch (TensorException e) {
      throw new TensorException("column '%s': %s".formatted(column.getName(), e.getMessage()), e);
    }
  }

  private static StructType struct(List<Field> fields, Function<Field, DataType> types) {
    return new StructType(
        fields.stream()
            .map(field -> DataTypes.createStructField(field.getName(), types.apply(field), true))
            .toArray(StructField[]::new));
  }

  private static DataType of(Field field) {
    if (field.getDictionary() != null) {
      requireWidth(field.getDictionary().getIndexType());
    }
    if (TensorCells.isTensor(field)) {
      return TensorSchema.TYPE;
    }
    ArrowType type = field.getType();
    if (LaterType.isView(type)) {
      return LaterType.UTF8_VIEW.equals(type) ? DataTypes.StringType : DataTypes.BinaryType;
    }
    return switch (type.getTypeID()) {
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
        yield zone == null || zone.isEmpty() ? DataTypes.TimestampNTZType : DataTypes.TimestampType;
      }
      case Duration -> DataTypes.createDayTimeIntervalType();
      case List, LargeList, FixedSizeList ->
          DataTypes.createArrayType(of(children(field, 1).get(0)));
      case Map -> {
        Field entries = children(field, 1).get(0);
        if (!(entries.getType() instanceof ArrowType.Struct) || entries.getDictionary() != null) {
          throw unsupported(type);
        }
        List<Field> pair = children(entries, 2);
        yield DataTypes.createMapType(of(pair.get(0)), of(pair.get(1)));
      }
      case Struct -> struct(field.getChildren(), SqlTypes::of);
      default -> throw unsupported(type);
    };
  }

  private static List<Field> children(Field field, int count) {
    if (field.getChildren().size() != count) {
      throw new TensorException(
          "%s has %s children, not %s"
              .formatted(field.getType(), field.getChildren().size(), count));
    }
    return field.getChildren();
  }

  private static void requireWidth(ArrowType.Int type) {
    if (!INTEGER_BITS.contains(type.getBitWidth())) {
      throw unsupported(type);
    }
  }

  private static DataType integer(ArrowType.Int type) {
    requireWidth(type);
    return switch (type.getIsSigned() ? type.getBitWidth() : 2 * type.getBitWidth()) {
      case 8 -> DataTypes.ByteType;
      case 16 -> DataTypes.ShortType;
      case 32 -> DataTypes.IntegerType;
      case 64 -> DataTypes.LongType;
      default -> DataTypes.createDecimalType(20, 0);
    };
  }

  private static DataType decimal(ArrowType.Decimal type) {
    if (!DECIMAL_BITS.contains(type.getBitWidth())
        || type.getPrecision() < 1
        || type.getPrecision() > DecimalType.MAX_PRECISION()
        || type.getScale() < 0
        || type.getScale() > type.getPrecision()) {
      throw unsupported(type);
    }
    return DataTypes.createDecimalType(type.getPrecision(), type.getScale());
  }

  private static TensorException unsupported(ArrowType type) {
    return new TensorException(
        "Arrow's %s has no SQL type; read with a schema that leaves the column out"
            .formatted(type));
  }
}
