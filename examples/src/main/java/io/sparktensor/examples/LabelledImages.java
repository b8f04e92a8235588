package io.sparktensor.examples;

import static io.sparktensor.spark.TensorFunctions.tensor_item;
import static org.apache.spark.sql.functions.broadcast;
import static org.apache.spark.sql.functions.col;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * The images in NumPy files, and their labels if they have any.
 *
 * <p>The images are the array named {@code images}, or else every array of HW or HWC rows. The
 * labels are the array named {@code labels}, or else the only one with a number for each image.
 */
final class LabelledImages {
  /** What a file's header says of one array; {@code shape} is that of a row. */
  private record Header(String path, String name, String dtype, List<Integer> shape, long rows) {
    boolean holdsImages() {
      return !name.equals("labels") && (shape.size() == 2 || shape.size() == 3);
    }

    boolean holdsNumbers() {
      return shape.stream().allMatch(size -> size == 1);
    }

    @Override
    public String toString() {
      return "'%s' (%d rows of shape %s)".formatted(name, rows, shape);
    }
  }

  private final Dataset<Row> rows;
  private final List<Header> images;
  private final List<Header> labels;

  private LabelledImages(Dataset<Row> rows, List<Header> images, List<Header> labels) {
    this.rows = rows;
    this.images = images;
    this.labels = labels;
  }

  static LabelledImages read(SparkSession spark, String input) {
    Dataset<Row> rows = spark.read().format("tensor").load(input);
    List<Header> headers =
        rows
            .groupBy("path", "name", "tensor.dtype", "tensor.shape")
            .count()
            .collectAsList()
            .stream()
            .map(
                row ->
                    new Header(
                        row.getString(0),
                        row.getString(1),
                        row.getString(2),
                        row.getList(3),
                        row.getLong(4)))
            .toList();
    List<Header> images =
        preferring("images", headers.stream().filter(Header::holdsImages).toList());
    if (images.isEmpty()) {
      throw new IllegalArgumentException(
          "%s holds no array of shape [N, H, W] or [N, H, W, C]; it holds %s"
              .formatted(input, headers.isEmpty() ? "no rows" : headers));
    }
    long count = count(images);
    List<Header> labels =
        preferring(
            "labels",
            headers.stream()
                .filter(header -> !images.contains(header))
                .filter(header -> header.name().equals("labels") || header.holdsNumbers())
                .toList());
    if (names(labels).equals(Set.of("labels")) && count(labels) != count) {
      throw new IllegalArgumentException(
          "%s holds %d images but %d labels".formatted(input, count, count(labels)));
    }
    boolean matched =
        names(labels).size() == 1
            && count(labels) == count
            && (images.size() == 1 ? labels.size() == 1 : sizes(images).equals(sizes(labels)));
    return new LabelledImages(rows, images, matched ? labels : List.of());
  }

  /** The images, in the data source's columns. */
  Dataset<Row> images() {
    return rowsOf(images);
  }

  long count() {
    return count(images);
  }

  boolean hasLabels() {
    return !labels.isEmpty();
  }

  /** Adds {@code label} by path and index. The labels are broadcast, so no image is shuffled. */
  Dataset<Row> addLabels(Dataset<Row> results) {
    if (!hasLabels()) {
      return results;
    }
    Column label = col("tensor");
    if (labels.stream().allMatch(Header::holdsNumbers)) {
      boolean floats = labels.stream().anyMatch(header -> header.dtype().contains("float"));
      label = tensor_item(label, floats ? "double" : "bigint");
    }
    Dataset<Row> table = rowsOf(labels).select(col("path"), col("index"), label.as("label"));
    // A lone array of labels may have a file of its own.
    return labels.size() == 1
        ? results.join(broadcast(table.drop("path")), "index", "left")
        : results.join(broadcast(table), new String[] {"path", "index"}, "left");
  }

  private Dataset<Row> rowsOf(List<Header> arrays) {
    return rows.where(col("name").isInCollection(names(arrays)));
  }

  private static List<Header> preferring(String name, List<Header> arrays) {
    List<Header> named = arrays.stream().filter(header -> header.name().equals(name)).toList();
    return named.isEmpty() ? arrays : named;
  }

  private static Set<String> names(List<Header> arrays) {
    return arrays.stream().map(Header::name).collect(Collectors.toSet());
  }

  /** The row counts of each file's arrays. */
  private static Map<String, List<Long>> sizes(List<Header> arrays) {
    return arrays.stream()
        .collect(
            Collectors.groupingBy(
                Header::path, Collectors.mapping(Header::rows, Collectors.toList())));
  }

  private static long count(List<Header> arrays) {
    return arrays.stream().mapToLong(Header::rows).sum();
  }
}
