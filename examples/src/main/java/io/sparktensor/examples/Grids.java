package io.sparktensor.examples;

import static io.sparktensor.spark.TensorFunctions.tensor;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.collect_list;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.map;
import static org.apache.spark.sql.functions.map_concat;
import static org.apache.spark.sql.functions.map_from_entries;
import static org.apache.spark.sql.functions.struct;
import static org.apache.spark.sql.functions.to_json;

import io.sparktensor.spark.Tensor;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;

/** A store's array over time and two more dimensions, labelled as the CF conventions say. */
record Grids(SparkSession spark, String path, String name, List<String> dimensions) {
  private static final Pattern TIME_UNITS =
      Pattern.compile(
          "(days|hours|minutes|seconds) since (\\d+)-(\\d+)-(\\d+)"
              + "(?:[ T](\\d+):(\\d+)(?::0+(?:\\.0+)?)?)?(?: ?(?:Z|UTC|\\+00:00))?");
  private static final List<String> CALENDARS =
      List.of("standard", "gregorian", "proleptic_gregorian");
  private static final int MADE_UP_DAYS = 731;

  /** Latitude, seasons and noise, with islands that have no data. */
  private static final String MADE_UP =
      """
      SELECT id AS index, tensor_cast(tensor_where(
        tensor_gt(tensor_mul(tensor_sin(tensor_div(y, 9)), tensor_sin(tensor_div(x, 14))), 0.7),
        double('NaN'),
        tensor_add(
          tensor_add(tensor_mul(28, tensor_cos(tensor_div(y, 35))), tensor_mul(y, cos(id / 58.1) / 9)),
          tensor_add(tensor_mul(2, tensor_sin(tensor_div(x, 20))), tensor_randn(array(90, 180), id)))
      ), 'float32') AS temperature
      FROM (SELECT id, tensor_unsqueeze(tensor_arange(-45, 45), 1) AS y, tensor_arange(0, 180) AS x
            FROM range(%d))""";

  /** Takes the first such array, by name. */
  static Grids find(SparkSession spark, String path) {
    List<Row> arrays =
        describe(spark, path).where("size(dimensions) = 3").orderBy("name").takeAsList(1);
    if (arrays.isEmpty()) {
      throw new IllegalArgumentException(path + " has no array with three named dimensions");
    }
    Row array = arrays.get(0);
    return new Grids(
        spark, path, array.getAs("name"), array.getList(array.fieldIndex("dimensions")));
  }

  private static Dataset<Row> describe(SparkSession spark, String path) {
    return spark.read().format("tensor").option("describe", true).load(path);
  }

  static Dataset<Row> whole(SparkSession spark, String path, String name) {
    return spark.read().format("tensor").option("name", name).option("split", false).load(path);
  }

  Dataset<Row> tiles() {
    return spark.read().format("tensor").option("name", name).option("tile", "-1,32,32").load(path);
  }

  /** Returns each time's month, from 1 to 12. The reader leaves times as numbers. */
  int[] months() {
    String time = dimensions.get(0);
    Tensor times = Tensor.fromRow(whole(spark, path, time).first().getAs("tensor"));
    Row about =
        describe(spark, path)
            .where(col("name").equalTo(time))
            .selectExpr(
                "nvl(get_json_object(attributes, '$.units'), '')",
                "nvl(get_json_object(attributes, '$.calendar'), 'standard')")
            .first();
    Matcher units = TIME_UNITS.matcher(about.getString(0));
    if (!units.matches() || !CALENDARS.contains(about.getString(1)) || number(units, 2) < 1583) {
      throw new IllegalArgumentException(
          "%s has the units and calendar %s; this example needs Gregorian ones such as 'days since 2000-01-01'"
              .formatted(time, about));
    }
    LocalDateTime start =
        LocalDate.of(number(units, 2), number(units, 3), number(units, 4))
            .atTime(LocalTime.of(number(units, 5), number(units, 6)));
    long unit =
        ChronoUnit.valueOf(units.group(1).toUpperCase(Locale.ROOT)).getDuration().toSeconds();
    return Arrays.stream(times.toDoubles())
        .mapToInt(each -> start.plusSeconds(Math.round(each * unit)).getMonthValue())
        .toArray();
  }

  private static int number(Matcher units, int group) {
    return units.group(group) == null ? 0 : Integer.parseInt(units.group(group));
  }

  /** Returns the writer's options that put months in place of times, and keep the other axes. */
  Map<String, String> labelsByMonth(int[] months) {
    List<String> axes = dimensions.subList(1, 3);
    Column kept = map_from_entries(collect_list(struct("name", "tensor")));
    Column month = map(lit("month"), tensor(IntStream.of(months).distinct().sorted().toArray()));
    String json =
        spark
            .read()
            .format("tensor")
            .option("split", false)
            .load(path)
            .where(col("name").isin(axes.toArray()))
            .agg(to_json(map_concat(month, kept)))
            .first()
            .getString(0);
    return Map.of("dimensions", "month," + String.join(",", axes), "coordinates", json);
  }

  /** Writes two years of daily sea temperatures. */
  static void makeUp(SparkSession spark, String path) {
    String coordinates =
        "{\"time\": %s, \"lat\": %s, \"lon\": %s}"
            .formatted(
                IntStream.range(0, MADE_UP_DAYS).boxed().toList(),
                IntStream.range(0, 90).mapToObj(y -> 89 - 2 * y).toList(),
                IntStream.range(0, 180).mapToObj(x -> 2 * x - 179).toList());
    spark
        .sql(MADE_UP.formatted(MADE_UP_DAYS))
        .write()
        .format("tensor")
        .option("format", "zarr")
        .option("dimensions", "time,lat,lon")
        .option("chunks", "366,32,32")
        .option("coordinates", coordinates)
        .option(
            "attributes",
            """
            {"title": "Made-up data: not measurements",
             "time": {"units": "days since 2000-01-01"}, "temperature": {"units": "degC"}}""")
        .mode(SaveMode.Overwrite)
        .save(path);
  }
}
