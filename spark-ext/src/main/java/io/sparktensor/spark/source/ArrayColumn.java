package io.sparktensor.spark.source;

import io.sparktensor.kernels.TensorException;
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
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** The columns that a file of arrays gives. */
enum ArrayColumn {
  PATH,
  NAME,
  INDEX,
  TENSOR;

  static final StructType SCHEMA =
      new StructType()
          .add("path", DataTypes.StringType)
          .add("name", DataTypes.StringType)
          .add("index", DataTypes.LongType)
          .add("tensor", TensorSchema.TYPE);

  /** Put before a column's name, this gives another name for the same column. */
  private static final String PREFIX = "array_";

  /**
   * Returns the columns of some files. Spark lets a partition folder replace the column of its
   * name, so that column is listed again under another. Which folders are partitions depends on the
   * path that was loaded, and Spark does not tell a format that.
   */
  static StructType schema(List<FileStatus> files, boolean caseSensitive) {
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
    List<StructField> fields = new ArrayList<>(List.of(SCHEMA.fields()));
    for (int ordinal = 0; ordinal < SCHEMA.size(); ordinal++) {
      String name = SCHEMA.apply(ordinal).name();
      DataType type = SCHEMA.apply(ordinal).dataType();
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

  static boolean isOne(StructField field) {
    return named(field.name()).filter(column -> column.accepts(field.dataType())).isPresent();
  }

  /** Finds the column that a field stands for. The field may be from the user's own schema. */
  static ArrayColumn of(StructField field) {
    if (isOne(field)) {
      return named(field.name()).orElseThrow();
    }
    throw new TensorException(
        "a file of arrays or an image has no column %s; its schema is %s. If the columns came from another kind of file, option pathGlobFilter picks files"
            .formatted(field.toDDL(), SCHEMA.toDDL()));
  }

  private boolean accepts(DataType type) {
    return switch (this) {
      case PATH, NAME -> type.equals(DataTypes.StringType);
      case INDEX -> type.equals(DataTypes.LongType);
      case TENSOR -> TensorSchema.isPartOfTensor(type);
    };
  }
}
