package io.sparktensor.spark.source;

import io.sparktensor.spark.format.UnsupportedFile;
import io.sparktensor.spark.format.parquet.ExtraType;
import io.sparktensor.spark.format.parquet.ParquetFile;
import io.sparktensor.spark.format.parquet.PresentedLeaf;
import io.sparktensor.spark.row.TensorSchema;
import io.sparktensor.spark.shim.Scala;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.BiFunction;
import org.apache.commons.lang3.StringUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.hadoop.Footer;
import org.apache.parquet.hadoop.metadata.FileMetaData;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimestampLogicalTypeAnnotation;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Type;
import org.apache.parquet.schema.Types;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.execution.datasources.parquet.ParquetColumn;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;
import org.apache.spark.sql.execution.datasources.parquet.ParquetToSparkSchemaConverter;
import org.apache.spark.sql.execution.datasources.parquet.SparkToParquetSchemaConverter;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DayTimeIntervalType;
import org.apache.spark.sql.types.FractionalType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.TimestampNTZType;
import org.apache.spark.sql.types.TimestampType;
import org.jspecify.annotations.Nullable;
import scala.Option;

/**
 * The SQL types of a Parquet file's columns. They are Spark's own, but for tensors and for the
 * types that Spark lacks, which become what they are in an Arrow file.
 */
final class ParquetTypes {
  /** Lists a column that has no SQL type. It is refused only when it is read. */
  private static final DataType PLACEHOLDER = DataTypes.StringType;

  private final ParquetFile file;
  private final ParquetToSparkSchemaConverter converter;
  private final boolean hasTimeType;

  ParquetTypes(ParquetFile file, Configuration conf) {
    this.file = file;
    this.converter = new ParquetToSparkSchemaConverter(conf);
    this.hasTimeType = conf.getBoolean("spark.sql.timeType.enabled", false);
  }

  FileColumns columns(Path path) {
    // Spark's writer records types that Parquet lacks. Without that record this is empty.
    FileMetaData metadata = file.footer().getFileMetaData();
    FileMetaData bare =
        new FileMetaData(
            new MessageType("none"), metadata.getKeyValueMetaData(), metadata.getCreatedBy());
    StructType recorded =
        ParquetFileFormat.readSchemaFromFooter(
            new Footer(path, new ParquetMetadata(bare, List.of())), converter);
    List<StructField> fields = new ArrayList<>();
    DataType untyped = DataTypes.NullType;
    for (Type column : file.schema().getFields()) {
      String name = column.getName();
      if (file.holdsTensors(name)) {
        fields.add(DataTypes.createStructField(name, TensorSchema.TYPE, true));
      } else if (recorded.getFieldIndex(name).isDefined()
          && isEnabled(recorded.apply(name).dataType())) {
        fields.add(recorded.apply(name));
      } else {
        DataType type = tree(column).map(this::typeOf).orElse(PLACEHOLDER);
        fields.add(DataTypes.createStructField(name, type, true));
        for (ColumnDescriptor leaf : file.leaves(name)) {
          if (file.extraType(List.of(leaf.getPath())) == ExtraType.UNTYPED) {
            untyped = sparksType(leaf.getPrimitiveType()).orElse(untyped);
          }
        }
      }
    }
    return new FileColumns(
        FileKind.PARQUET, new StructType(fields.toArray(StructField[]::new)), untyped);
  }

  private DataType typeOf(ParquetColumn column) {
    DataType type = column.sparkType();
    if (column.isPrimitive()) {
      return leafType(Scala.list(column.path())).orElse(PLACEHOLDER);
    }
    List<DataType> children = Scala.list(column.children()).stream().map(this::typeOf).toList();
    if (type instanceof ArrayType) {
      return DataTypes.createArrayType(children.get(0));
    }
    if (type instanceof MapType) {
      return DataTypes.createMapType(children.get(0), children.get(1));
    }
    if (type instanceof StructType struct) {
      StructField[] fields = new StructField[struct.size()];
      Arrays.setAll(
          fields,
          at -> DataTypes.createStructField(struct.apply(at).name(), children.get(at), true));
      return new StructType(fields);
    }
    return type;
  }

  private Optional<DataType> leafType(List<String> path) {
    PrimitiveType leaf = file.schema().getType(path.toArray(String[]::new)).asPrimitiveType();
    Optional<DataType> sparks = sparksType(leaf);
    ExtraType extra = file.extraType(path);
    if (extra == null) {
      return sparks;
    }
    return switch (extra) {
      case FLOAT16 -> Optional.of(DataTypes.FloatType);
      case TIMESTAMP_NANOS -> sparks.or(() -> sparksType(inMicroseconds(leaf)));
      case TIME_MILLIS, TIME_MICROS, TIME_NANOS ->
          sparks.or(() -> Optional.of(DataTypes.createDayTimeIntervalType()));
      case UUID -> Optional.of(DataTypes.BinaryType);
      case UNTYPED -> Optional.of(DataTypes.NullType);
      case UNRECOGNIZED -> Optional.empty();
    };
  }

  private Optional<DataType> sparksType(PrimitiveType leaf) {
    return convert(leaf)
        .map(column -> column.isPrimitive() ? column : column.children().head())
        .map(ParquetColumn::sparkType)
        .filter(this::isEnabled);
  }

  /** From 4.1 on Spark has a type for the time of day, but refuses it unless a setting is on. */
  private boolean isEnabled(DataType type) {
    return hasTimeType || !type.existsRecursively(part -> part.typeName().startsWith("time("));
  }

  /** Returns the lists, maps and structs of a column, whatever its leaves hold. */
  private Optional<ParquetColumn> tree(Type column) {
    return convert(
        withLeaves(column, List.of(), (path, leaf) -> plain(leaf, PrimitiveTypeName.INT32)));
  }

  private Optional<ParquetColumn> convert(Type column) {
    try {
      return Optional.of(
          converter
              .convertParquetColumn(new MessageType("one", column), Option.empty())
              .children()
              .head());
    } catch (Exception e) {
      // Scala throws checked exceptions without declaring them.
      if (e instanceof AnalysisException || e instanceof ArithmeticException) {
        return Optional.empty();
      }
      throw e;
    }
  }

  /**
   * Returns a column as Spark's reader must see it to give the wanted type, and adds its leaves to
   * {@code leaves}.
   *
   * @throws io.sparktensor.kernels.TensorException if the type asks for values that have none
   */
  Type present(Type column, DataType wanted, List<PresentedLeaf> leaves) {
    Map<List<String>, DataType> wantedLeaves = new HashMap<>();
    match(tree(column).orElseThrow(() -> noSqlType(column, column, "")), wanted, wantedLeaves);
    Map<List<String>, ExtraType> conversions = new HashMap<>();
    Type shown =
        withLeaves(
            column,
            List.of(),
            (path, leaf) -> {
              DataType type = wantedLeaves.get(path);
              ExtraType extra = file.extraType(path);
              if (type instanceof StringType && leafType(path).isEmpty()) {
                throw noSqlType(column, leaf, ", or read its bytes with a schema that says binary");
              }
              Type converted = type == null || extra == null ? null : converted(leaf, extra, type);
              if (converted != null) {
                conversions.put(path, extra);
              }
              return converted == null ? leaf : converted;
            });
    List<ColumnDescriptor> storedLeaves = file.leaves(column.getName());
    int next = 0;
    for (ColumnDescriptor leaf : new MessageType("one", shown).getColumns()) {
      if (!isAtOrBelow(leaf, storedLeaves.get(next))) {
        next++;
      }
      ColumnDescriptor stored = storedLeaves.get(next);
      leaves.add(new PresentedLeaf(stored, leaf, conversions.get(List.of(stored.getPath()))));
    }
    return shown;
  }

  private static boolean isAtOrBelow(ColumnDescriptor shown, ColumnDescriptor stored) {
    return Arrays.equals(Arrays.copyOf(shown.getPath(), stored.getPath().length), stored.getPath());
  }

  /** Returns null if Spark is to read the stored values, such as nanoseconds into a BIGINT. */
  private static @Nullable Type converted(PrimitiveType leaf, ExtraType extra, DataType wanted) {
    return switch (extra) {
      case FLOAT16 ->
          wanted instanceof FractionalType ? plain(leaf, PrimitiveTypeName.FLOAT) : null;
      case TIMESTAMP_NANOS ->
          wanted instanceof TimestampType || wanted instanceof TimestampNTZType
              ? inMicroseconds(leaf)
              : null;
      case TIME_MILLIS, TIME_MICROS, TIME_NANOS ->
          wanted instanceof DayTimeIntervalType ? plain(leaf, PrimitiveTypeName.INT64) : null;
      case UNTYPED ->
          wanted instanceof NullType || !leaf.isRepetition(Type.Repetition.OPTIONAL)
              ? null
              : new SparkToParquetSchemaConverter(new SQLConf())
                  .convert(new StructType().add(leaf.getName(), wanted))
                  .getType(0);
      case UUID, UNRECOGNIZED -> null;
    };
  }

  /** Finds the type that is wanted of each leaf. */
  private static void match(
      ParquetColumn column, DataType wanted, Map<List<String>, DataType> leaves) {
    DataType stored = column.sparkType();
    List<ParquetColumn> children = Scala.list(column.children());
    if (column.isPrimitive()) {
      leaves.put(Scala.list(column.path()), wanted);
    } else if (stored instanceof ArrayType && wanted instanceof ArrayType array) {
      match(children.get(0), array.elementType(), leaves);
    } else if (stored instanceof MapType && wanted instanceof MapType map) {
      match(children.get(0), map.keyType(), leaves);
      match(children.get(1), map.valueType(), leaves);
    } else if (stored instanceof StructType have && wanted instanceof StructType struct) {
      Map<String, DataType> byName = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
      Arrays.stream(struct.fields()).forEach(field -> byName.put(field.name(), field.dataType()));
      for (int child = 0; child < children.size(); child++) {
        DataType type = byName.get(have.apply(child).name());
        if (type != null) {
          match(children.get(child), type, leaves);
        }
      }
    }
  }

  private static Type withLeaves(
      Type type, List<String> parent, BiFunction<List<String>, PrimitiveType, Type> change) {
    List<String> path = new ArrayList<>(parent);
    path.add(type.getName());
    if (type.isPrimitive()) {
      return change.apply(path, type.asPrimitiveType());
    }
    return type.asGroupType()
        .withNewFields(
            type.asGroupType().getFields().stream()
                .map(field -> withLeaves(field, path, change))
                .toList());
  }

  private static PrimitiveType plain(PrimitiveType leaf, PrimitiveTypeName physical) {
    return new PrimitiveType(leaf.getRepetition(), physical, leaf.getName());
  }

  private static PrimitiveType inMicroseconds(PrimitiveType nanos) {
    boolean utc =
        ((TimestampLogicalTypeAnnotation) nanos.getLogicalTypeAnnotation()).isAdjustedToUTC();
    return Types.primitive(PrimitiveTypeName.INT64, nanos.getRepetition())
        .as(LogicalTypeAnnotation.timestampType(utc, LogicalTypeAnnotation.TimeUnit.MICROS))
        .named(nanos.getName());
  }

  private static RuntimeException noSqlType(Type column, Type part, String otherWay) {
    return UnsupportedFile.of(
        "column '%s': Parquet's '%s' has no SQL type; leave it out of the query%s"
            .formatted(column.getName(), StringUtils.normalizeSpace(part.toString()), otherWay));
  }
}
