package io.sparktensor.spark.sink;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.format.write.Compression;
import io.sparktensor.spark.format.write.ZarrCoordinate;
import io.sparktensor.spark.format.write.ZarrEncoding;
import io.sparktensor.spark.format.write.ZarrOutputArray;
import io.sparktensor.spark.row.input.SqlNumbers;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;

/** Settles each array's shape, chunks and dimension names, from its rows and the options. */
final class ZarrLayout {
  /** What rows are grouped into. */
  private static final int CHUNK_BYTES = 4 << 20;

  private final ZarrColumns columns;
  private final ZarrOptions options;
  private final Compression compression;
  private final Map<String, Extent> extents;

  /** The first array that has each dimension, by the dimension's path, and its length there. */
  private final Map<String, Map.Entry<String, Long>> dimensions = new HashMap<>();

  ZarrLayout(
      ZarrColumns columns,
      ZarrOptions options,
      Compression compression,
      Map<String, Extent> extents) {
    this.columns = columns;
    this.options = options;
    this.compression = compression;
    this.extents = extents;
  }

  /** Returns the arrays of the rows and of the coordinates, by name. */
  Map<String, ZarrOutputArray> arrays() {
    Map<String, ZarrOutputArray> arrays = new LinkedHashMap<>();
    options.coordinates().forEach((name, values) -> arrays.put(name, coordinate(name, values)));
    Map<String, Extent> given = extents.isEmpty() ? withoutRows() : extents;
    given.forEach(
        (name, extent) -> {
          try {
            if (arrays.put(name, array(name, extent)) != null) {
              throw new TensorException("both the rows and the option coordinates give it");
            }
          } catch (TensorException e) {
            throw e.in("array " + name);
          }
        });
    for (var option : List.of(options.dimensions(), options.shape(), options.chunks())) {
      checkSharedLength(option);
    }
    return arrays;
  }

  /** As in the other formats, a column without a single tensor is written as float32. */
  private Map<String, Extent> withoutRows() {
    Map<String, Extent> empty = new LinkedHashMap<>();
    for (int ordinal : columns.name() < 0 ? columns.values() : List.<Integer>of()) {
      String name = columns.arrayOf(ordinal, "");
      DataType type = columns.schema().apply(ordinal).dataType();
      boolean isNumber = SqlNumbers.isElement(type);
      int rank = 1;
      for (var option : List.of(options.chunks(), options.shape(), options.dimensions())) {
        List<?> given = option.of(name);
        rank = given == null || isNumber ? rank : given.size();
      }
      DType dtype = isNumber ? SqlNumbers.dtype(type) : DType.FLOAT32;
      empty.put(name, new Extent(name, new TensorType(dtype, Shape.of(new int[rank])), true, rank));
    }
    return empty;
  }

  private ZarrOutputArray coordinate(String name, ZarrCoordinate values) {
    long[] shape = values.shape().toLongs();
    List<String> names =
        options
            .dimensions()
            .byArray()
            .getOrDefault(name, shape.length == 1 ? List.of(baseName(name)) : List.of());
    if (names.size() != shape.length) {
      throw new TensorException(
              "it has shape %s, but the dimensions %s; name them in the option dimensions"
                  .formatted(values.shape(), names))
          .in("option coordinates, " + name);
    }
    int[] chunks = Arrays.stream(shape).mapToInt(length -> (int) Math.max(1, length)).toArray();
    return describe(name, values.dtype(), shape, chunks, names);
  }

  private ZarrOutputArray array(String name, Extent extent) {
    long[] end = extent.end();
    int[] largest = extent.largest();
    List<String> named = options.dimensions().of(name);
    // A single row is a whole array if the names leave no room for an axis of rows.
    boolean isWhole =
        !columns.hasTiles() && named != null && named.size() == end.length - 1 && end[0] == 1;
    if (isWhole) {
      end = Arrays.copyOfRange(end, 1, end.length);
      largest = Arrays.copyOfRange(largest, 1, largest.length);
    }
    List<String> shared = options.dimensions().shared();
    if (extent.isAmbiguous() && (shared == null || shared.size() != extent.originLength())) {
      throw new TensorException(
          "origin has %s entries and the tiles have %s axes, but it is not clear which axes are gone; reduce with keepdims, or drop their entries from origin"
              .formatted(extent.originLength(), end.length));
    }
    long[] shape = shape(end, pick(options.shape(), name, end.length));
    DType dtype = extent.first().dtype();
    List<Long> chunks = pick(options.chunks(), name, end.length);
    List<String> names = pick(options.dimensions(), name, end.length);
    return describe(
        name,
        dtype,
        shape,
        chunks(
            dtype,
            shape,
            chunks != null ? chunks : usualChunks(dtype, shape, largest, !columns.hasTiles())),
        names != null ? names : defaultNames(name, shape));
  }

  /** Of a list for all arrays, rows take the first entries, and tiles the last. */
  private <T> @Nullable List<T> pick(ZarrOptions.PerAxis<T> option, String array, int rank) {
    List<T> given = option.of(array);
    if (given == null) {
      return null;
    }
    if (given.size() < rank || (given.size() > rank && option.shared() == null)) {
      throw new TensorException(
          "it has %s axes%s, but the option %s gives %s"
              .formatted(
                  rank,
                  columns.hasTiles() ? "" : " with that of the rows",
                  option.option(),
                  given));
    }
    int start = columns.hasTiles() ? given.size() - rank : 0;
    return List.copyOf(given.subList(start, start + rank));
  }

  /** A list that is too long for every array would give some axes what was meant for others. */
  private void checkSharedLength(ZarrOptions.PerAxis<?> option) {
    List<?> shared = option.shared();
    int most =
        extents.values().stream()
            .mapToInt(extent -> Math.max(extent.end().length, extent.originLength()))
            .max()
            .orElse(Integer.MAX_VALUE);
    if (shared != null && shared.size() > most) {
      throw new TensorException(
              "%s has %s entries, but no array has more than %s axes"
                  .formatted(shared, shared.size(), most))
          .in("option " + option.option());
    }
  }

  private static long[] shape(long[] end, @Nullable List<Long> given) {
    long[] shape = end.clone();
    for (int axis = 0; given != null && axis < shape.length; axis++) {
      shape[axis] = given.get(axis) == -1 ? end[axis] : given.get(axis);
      if (shape[axis] < end[axis]) {
        throw new TensorException(
            "its rows reach to %s, but the option shape gives %s"
                .formatted(Arrays.toString(end), given));
      }
    }
    return shape;
  }

  private static List<Long> usualChunks(DType dtype, long[] shape, int[] largest, boolean ofRows) {
    long[] chunks = Arrays.stream(largest).asLongStream().map(n -> Math.max(1, n)).toArray();
    if (ofRows && chunks.length > 0) {
      long bytes = Arrays.stream(chunks).reduce(dtype.bytes(), (a, b) -> a * b);
      chunks[0] *= Math.max(1, Math.min(CHUNK_BYTES / bytes, shape[0] / chunks[0]));
    }
    return Arrays.stream(chunks).boxed().toList();
  }

  private static int[] chunks(DType dtype, long[] shape, List<Long> given) {
    long[] chunks = new long[shape.length];
    Arrays.setAll(chunks, i -> given.get(i) == -1 ? Math.max(1, shape[i]) : given.get(i));
    if (Arrays.stream(chunks).asDoubleStream().reduce(dtype.bytes(), (a, b) -> a * b)
        > TensorType.MAX_BYTES) {
      throw new TensorException(
          "a chunk of %s%s is 2 GiB or more; give smaller ones in the option chunks"
              .formatted(dtype, Arrays.toString(chunks)));
    }
    return Arrays.stream(chunks).mapToInt(Math::toIntExact).toArray();
  }

  /** Within a group, xarray needs a name to stand for one length. */
  private List<String> defaultNames(String array, long[] shape) {
    return IntStream.range(0, shape.length)
        .mapToObj(
            axis -> {
              String name = "dim_" + axis;
              Map.Entry<String, Long> known = dimensions.get(group(array) + name);
              return known == null || known.getValue() == shape[axis]
                  ? name
                  : name + "_" + shape[axis];
            })
        .toList();
  }

  private ZarrOutputArray describe(
      String name, @Nullable DType dtype, long[] shape, int[] chunks, List<String> names) {
    for (int axis = 0; axis < shape.length; axis++) {
      Map.Entry<String, Long> known =
          dimensions.putIfAbsent(group(name) + names.get(axis), Map.entry(name, shape[axis]));
      if (known != null && known.getValue() != shape[axis]) {
        throw new TensorException(
            "dimension %s has length %s in %s, but %s in %s; give them different names, or if rows are missing, set the option shape to the whole length"
                .formatted(names.get(axis), shape[axis], name, known.getValue(), known.getKey()));
      }
    }
    return new ZarrOutputArray(
        name,
        dtype,
        shape,
        chunks,
        names,
        ZarrEncoding.own(options.attributes(), name),
        compression);
  }

  private static String group(String array) {
    return array.substring(0, array.lastIndexOf('/') + 1);
  }

  private static String baseName(String array) {
    return array.substring(group(array).length());
  }
}
