package io.sparktensor.spark.source;

import io.sparktensor.spark.format.UnsupportedFile;
import io.sparktensor.spark.row.TensorSchema;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.commons.lang3.StringUtils;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Metadata;
import org.apache.spark.sql.types.MetadataBuilder;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** The columns that a file of arrays gives. */
enum ArrayColumn {
  PATH(DataTypes.StringType),
  NAME(DataTypes.StringType),
  INDEX(DataTypes.LongType),
  ORIGIN(DataTypes.createArrayType(DataTypes.LongType)),
  TENSOR(TensorSchema.TYPE),
  DTYPE(DataTypes.StringType),
  SHAPE(DataTypes.createArrayType(DataTypes.LongType)),
  CHUNKS(DataTypes.createArrayType(DataTypes.LongType)),
  DIMENSIONS(DataTypes.createArrayType(DataTypes.StringType)),
  ATTRIBUTES(DataTypes.StringType);

  /** Tells Python's {@code to_xarray} that the stored fill values and scales still apply. */
  private static final Metadata UNDECODED =
      new MetadataBuilder().putBoolean("sparktensor.decode", false).build();

  /** Put before a column's name, this gives another name for the same column. */
  private static final String PREFIX = "array_";

  @SuppressWarnings("ImmutableEnumChecker") // Spark's types are immutable.
  private final DataType type;

  ArrayColumn(DataType type) {
    this.type = type;
  }

  static List<ArrayColumn> givenBy(ReadOptions options) {
    if (options.describe()) {
      return List.of(PATH, NAME, DTYPE, SHAPE, CHUNKS, DIMENSIONS, ATTRIBUTES);
    }
    return options.tile() == null
        ? List.of(PATH, NAME, INDEX, TENSOR)
        : List.of(PATH, NAME, INDEX, ORIGIN, TENSOR);
  }

  static StructType schema(ReadOptions options) {
    return DataTypes.createStructType(
        givenBy(options).stream()
            .map(
                column ->
                    DataTypes.createStructField(
                        column.name().toLowerCase(Locale.ROOT),
                        column.type,
                        true,
                        column == TENSOR && !options.decode() ? UNDECODED : Metadata.empty()))
            .toList());
  }

  /**
   * Returns the columns of some files. Spark lets a partition folder replace the column of its
   * name, so that column is listed again under another. Which folders are partitions depends on the
   * path that was loaded, and Spark does not tell a format that.
   */
  static StructType schema(ReadOptions options, List<FileStatus> files, boolean caseSensitive) {
    TreeSet<String> folders =
        caseSensitive ? new TreeSet<>() : new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    for (Path parent :
        files.stream().map(file -> file.getPath().getParent()).collect(Collectors.toSet())) {
      for (Path folder = parent; folder != null; folder = folder.getParent()) {
        if (folder.getName().contains("=")) {
          folders.add(StringUtils.substringBefore(folder.getName(), '='));
        }
      }
    }
    StructType own = schema(options);
    List<StructField> fields = new ArrayList<>(List.of(own.fields()));
    for (int ordinal = 0; ordinal < own.size(); ordinal++) {
      String name = own.apply(ordinal).name();
      DataType type = own.apply(ordinal).dataType();
      if (folders.contains(name)) {
        // Spark 3.5 mixes the two columns up unless they are spelt alike.
        fields.set(ordinal, DataTypes.createStructField(folders.floor(name), type, true));
        while (folders.contains(name)) {
          name = otherName(name);
        }
        fields.add(DataTypes.createStructField(name, type, true));
      }
    }
    return DataTypes.createStructType(fields);
  }

  static String otherName(String name) {
    return PREFIX + name.toLowerCase(Locale.ROOT);
  }

  /** Finds the column that goes by a name, in any case. */
  static Optional<ArrayColumn> named(String name) {
    String bare = name.toLowerCase(Locale.ROOT).replaceFirst("^(" + PREFIX + ")+", "");
    return Arrays.stream(values()).filter(column -> column.name().equalsIgnoreCase(bare)).findAny();
  }

  /** Tells whether a field, which may be from the user's own schema, stands for this column. */
  private boolean is(StructField field) {
    return named(field.name()).orElse(null) == this
        && (this == TENSOR
            ? TensorSchema.isPartOfTensor(field.dataType())
            : type.sameType(field.dataType()));
  }

  static boolean isOne(StructField field) {
    return Arrays.stream(values()).anyMatch(column -> column.is(field));
  }

  static boolean isOne(StructField field, ReadOptions options) {
    return givenBy(options).stream().anyMatch(column -> column.is(field));
  }

  /** Refuses a schema with a column that arrays and images lack. */
  static void check(StructType schema, ReadOptions options) {
    for (StructField field : schema.fields()) {
      if (!isOne(field, options)) {
        throw UnsupportedFile.of(
            "a file of arrays or an image has no column %s; its schema is %s. If the columns came from another kind of file, option pathGlobFilter picks files"
                .formatted(field.toDDL(), schema(options).toDDL()));
      }
    }
  }

  /** Finds the column of a field that has been checked. */
  static ArrayColumn of(StructField field) {
    return named(field.name()).orElseThrow();
  }
}
