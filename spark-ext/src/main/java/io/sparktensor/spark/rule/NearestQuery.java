package io.sparktensor.spark.rule;

import io.sparktensor.gpu.search.Criteria;
import io.sparktensor.gpu.search.Measure;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.exec.NearestExec;
import io.sparktensor.spark.expression.AnalysisErrors;
import io.sparktensor.spark.row.TensorSchema;
import io.sparktensor.spark.row.input.SqlNumbers;
import io.sparktensor.spark.shim.Internals;
import io.sparktensor.spark.shim.Scala;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DatetimeType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Seq;

/**
 * The arguments of a search, from which it makes the result's DataFrame.
 *
 * @param equalOn a column that a match must share with its query
 * @param differOn a column in which a match must differ from its query
 */
public record NearestQuery(
    String queryColumn,
    String storedColumn,
    long k,
    String metric,
    @Nullable String equalOn,
    @Nullable String differOn,
    @Nullable Double threshold) {
  /** The vector, a hash of what else orders ties, the key, and the identity. */
  private static final int INPUTS = 4;

  private static final String QUERIES = "the queries";
  private static final String STORED = "the stored side";

  /** As the other {@code of}, for two parts of a plan that is being analysed. */
  public LogicalPlan of(LogicalPlan queries, LogicalPlan stored) {
    checkNoStream(stored.isStreaming());
    StandIn left = new StandIn("queries", queries, Scala.list(queries.output()));
    StandIn right = new StandIn("stored", stored, Scala.list(stored.output()));
    return StandIn.replace(
        of(withOwnNames(left), withOwnNames(right)).queryExecution().analyzed(),
        List.of(left, right));
  }

  private static Dataset<Row> withOwnNames(StandIn side) {
    return side.table().select(aliases(side.name(), side.part().schema()));
  }

  private static void checkNoStream(boolean storedIsStreaming) {
    if (storedIsStreaming) {
      throw new TensorException("the stored side is a stream; only the queries may be one");
    }
  }

  public Dataset<Row> of(Dataset<?> queries, Dataset<?> stored) {
    try {
      Criteria criteria = Criteria.of(Measure.of(metric), k, threshold, differOn != null);
      checkNoStream(stored.isStreaming());
      Stream.of(equalOn, differOn)
          .filter(Objects::nonNull)
          .forEach(
              column ->
                  checkComparable(
                      column, typeOf(queries, QUERIES, column), typeOf(stored, STORED, column)));
      checkVectors(queryColumn, typeOf(queries, QUERIES, queryColumn), criteria.measure());
      checkVectors(storedColumn, typeOf(stored, STORED, storedColumn), criteria.measure());
      LogicalPlan left = side(queries, "query", queryColumn, false);
      LogicalPlan right = side(stored, "match", storedColumn, true);
      Seq<Attribute> results =
          Scala.seq(
              Scala.list(
                  DataTypeUtils.toAttributes(
                      new StructType()
                          .add("score", DataTypes.DoubleType, false)
                          .add("rank", DataTypes.IntegerType, false))));
      return Internals.frame(
              queries.sparkSession(),
              new NearestJoin(
                  criteria, equalOn != null, inputs(left), inputs(right), results, left, right))
          .select(
              wholeRow(queries, "query"),
              wholeRow(stored, "match"),
              // In a self-join Spark gives an alias a new id, but not a column of ours.
              functions.col("score").as("score"),
              functions.col("rank").as("rank"));
    } catch (TensorException e) {
      throw AnalysisErrors.raise(e.in(NearestExec.NAME));
    }
  }

  private static DataType typeOf(Dataset<?> side, String name, String column) {
    try {
      return side.select(column).schema().apply(0).dataType();
    } catch (Exception e) {
      // Scala throws this checked exception without declaring it.
      if (e instanceof AnalysisException failure) {
        throw new TensorException("in %s: %s".formatted(name, failure.message()), e);
      }
      throw e;
    }
  }

  private static void checkVectors(String column, DataType type, Measure measure) {
    boolean bits = measure == Measure.HAMMING;
    if (!isVector(type) && !(bits && type instanceof BinaryType)) {
      throw new TensorException(
          "column %s is %s; it must hold tensors, or arrays of %s"
              .formatted(
                  column,
                  type.simpleString().toUpperCase(Locale.ROOT),
                  bits ? "integers, or binary" : "numbers, such as MLlib's vector_to_array gives"));
    }
  }

  /** These are equal just when their texts are. */
  private static void checkComparable(String column, DataType one, DataType other) {
    boolean plain =
        List.of(DataTypes.StringType, DataTypes.BooleanType, DataTypes.DateType).contains(one);
    if (!(plain && one.equals(other))
        && !(SqlNumbers.isInteger(one) && SqlNumbers.isInteger(other))) {
      throw new TensorException(
          "column %s is %s in the queries and %s in the stored side; both must be integers, strings, booleans or dates"
              .formatted(column, one.sql(), other.sql()));
    }
  }

  /** Returns a side's columns under names that the other side lacks, and then its inputs. */
  private LogicalPlan side(Dataset<?> side, String prefix, String column, boolean ordersTies) {
    StructField[] fields = side.schema().fields();
    String[] names =
        IntStream.range(0, fields.length + 3)
            .mapToObj(at -> prefix + "_" + at)
            .toArray(String[]::new);
    Column key = functions.col(names[fields.length + 1]);
    Column identity = functions.col(names[fields.length + 2]);
    Column[] hashed =
        Stream.concat(
                Stream.of(key, identity),
                IntStream.range(0, ordersTies ? fields.length : 0)
                    .filter(at -> isScalar(fields[at].dataType()))
                    .mapToObj(at -> functions.col(names[at])))
            .toArray(Column[]::new);
    return side.select(functions.col("*"), functions.col(column), textOf(equalOn), textOf(differOn))
        .toDF(names)
        .select(
            Stream.concat(
                    Arrays.stream(names, 0, fields.length + 1).map(functions::col),
                    Stream.of(
                        functions.xxhash64(hashed).as(prefix + "_seed"),
                        key,
                        functions.xxhash64(identity).as(prefix + "_identity")))
                .toArray(Column[]::new))
        .queryExecution()
        .analyzed();
  }

  static boolean isVector(DataType type) {
    return TensorSchema.isReadable(type)
        || (type instanceof ArrayType array && SqlNumbers.isNumber(array.elementType()));
  }

  private static Column textOf(@Nullable String column) {
    return column == null ? functions.lit("") : functions.col(column).cast(DataTypes.StringType);
  }

  private static boolean isScalar(DataType type) {
    return type instanceof NumericType
        || type instanceof StringType
        || type instanceof BooleanType
        || type instanceof DatetimeType;
  }

  private static Seq<Attribute> inputs(LogicalPlan side) {
    List<Attribute> columns = Scala.list(side.output());
    return Scala.seq(columns.subList(columns.size() - INPUTS, columns.size()));
  }

  private static Column wholeRow(Dataset<?> side, String prefix) {
    return functions.struct(aliases(prefix, side.schema())).as(prefix);
  }

  /** Gives numbered columns the names of a schema. */
  private static Column[] aliases(String prefix, StructType schema) {
    StructField[] fields = schema.fields();
    return IntStream.range(0, fields.length)
        .mapToObj(
            at -> functions.col(prefix + "_" + at).as(fields[at].name(), fields[at].metadata()))
        .toArray(Column[]::new);
  }
}
