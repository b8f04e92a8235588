package io.sparktensor.spark.results;

import io.sparktensor.kernels.DType;
import io.sparktensor.spark.results.reference.NaiveTensor;
import io.sparktensor.spark.results.reference.PlainNumbers;
import io.sparktensor.spark.results.reference.Reference;
import io.sparktensor.spark.results.reference.Refusal;
import io.sparktensor.spark.results.reference.Undecided;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.StringJoiner;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * A seeded chain of up to six functions, and a batch of rows for it with the reference's answers.
 * The rows come in families that share a dtype and a rank, and are then shuffled.
 */
final class Chain {
  private static final int MAX_CALLS = 6;
  private static final int FAMILIES = 4;
  private static final int ROWS_IN_FAMILY = 3;
  private static final int ATTEMPTS = 60;
  private static final int MAX_ELEMENTS = 20_000;

  /** A row's columns by name, and the chain's result; null for NULL and for bad input. */
  record Sample(Map<String, Object> columns, List<Call> calls, @Nullable NaiveTensor expected) {
    NaiveTensor input() {
      return (NaiveTensor) columns.get("t");
    }
  }

  private final SplittableRandom random;
  private final boolean uniform;
  private final List<Move> moves = new ArrayList<>();
  private final long formSeed;
  private final int literalsInFour;
  private final List<Sample> samples = new ArrayList<>();
  private Map<String, Object> literals = Map.of();
  private String sql = "";
  private @Nullable Query refused;

  /**
   * Chain number {@code number}. Successive numbers take turns at every move, dtype and rank.
   *
   * @param uniform whether a family's rows also share all their sizes
   */
  static Chain number(int number, boolean uniform) {
    SplittableRandom random = new SplittableRandom(number);
    while (true) {
      Chain chain = new Chain(number, uniform, random);
      if (chain.samples.size() >= 2 * ROWS_IN_FAMILY) {
        chain.addNulls();
        return chain;
      }
    }
  }

  private Chain(int number, boolean uniform, SplittableRandom random) {
    this.random = random;
    this.uniform = uniform;
    formSeed = random.nextLong();
    literalsInFour = random.nextInt(5);
    for (int more = random.nextInt(MAX_CALLS); more > 0; more--) {
      moves.add(Moves.any(random));
    }
    moves.add(random.nextInt(moves.size() + 1), Moves.ALL.get(number % Moves.ALL.size()));
    for (int family = 0; family < FAMILIES; family++) {
      addFamily(number * FAMILIES + family);
    }
  }

  List<Sample> samples() {
    return samples;
  }

  Query query() {
    return query(sql, samples);
  }

  /** The start of the chain over one row that the reference refused, if it met any. */
  Optional<Query> refused() {
    return Optional.ofNullable(refused);
  }

  /** Starts with the dtype and rank whose turn it is, and tries others if the literals object. */
  private void addFamily(int turn) {
    DType[] dtypes = DType.values();
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
      int rank = attempt < ATTEMPTS / 4 ? turn % 9 : random.nextInt(9);
      DType dtype =
          dtypes[attempt < ATTEMPTS / 2 ? turn % dtypes.length : random.nextInt(dtypes.length)];
      long familySeed = random.nextLong();
      if (addRow(dtype, rank, familySeed)) {
        int wanted = samples.size() + ROWS_IN_FAMILY - 1;
        for (int i = 0; i < ATTEMPTS && samples.size() < wanted; i++) {
          addRow(dtype, rank, familySeed);
        }
        return;
      }
    }
  }

  /** The first row that is added fixes the literals, and later rows must suit them. */
  private boolean addRow(DType dtype, int rank, long familySeed) {
    SplittableRandom sizes = uniform ? new SplittableRandom(~familySeed) : random;
    Dice first = new Dice(formSeed, new SplittableRandom(familySeed), sizes, random);
    Object value = first.tensor(dtype, first.shape(rank));
    Map<String, Object> columns = new LinkedHashMap<>(Map.of("t", value));
    Map<String, Object> fixed = new HashMap<>(literals);
    List<Call> calls = new ArrayList<>();
    String text = "t";
    try {
      for (int step = 0; step < moves.size(); step++) {
        Dice dice =
            new Dice(formSeed + step, new SplittableRandom(familySeed + step), sizes, random);
        for (Call call : moves.get(step).draw(dice, (NaiveTensor) value)) {
          text = bind(call, calls.size(), dice, text, columns, fixed);
          calls.add(call);
          value = call.answer(value);
        }
        if (calls.size() > MAX_CALLS || ((NaiveTensor) value).count() > MAX_ELEMENTS) {
          return false;
        }
      }
    } catch (Undecided e) {
      return false;
    } catch (Refusal e) {
      refused = query(text, List.of(new Sample(columns, calls, null)));
      return false;
    }
    sql = text;
    literals = fixed;
    samples.add(new Sample(columns, calls, (NaiveTensor) value));
    return true;
  }

  /** Makes each argument a column or a literal, and writes the call in SQL. */
  private String bind(
      Call call,
      int position,
      Dice dice,
      String previous,
      Map<String, Object> columns,
      Map<String, Object> fixed) {
    String field = call.function().replaceFirst("^\\w+", "");
    StringJoiner text =
        new StringJoiner(", ", call.function().replace(field, "") + "(", ")" + field);
    boolean byName = false;
    for (String parameter : Reference.parameters(call.function())) {
      Object value = call.arguments().get(parameter);
      byName |=
          value == null || parameter.equals("skip_nan") || dice.form("name " + parameter, 8) == 0;
      if (value == null) {
        continue;
      }
      String name = parameter + "_" + position;
      String argument = name;
      if (value == Call.PREVIOUS) {
        argument = previous;
      } else if (value instanceof List<?> tensors) {
        argument = bindTensors(tensors, name, previous, columns);
      } else if (isLiteral(parameter, value, dice)) {
        call.with(parameter, fixed.computeIfAbsent(name, unused -> value));
        argument = Call.literal(fixed.get(name));
      } else {
        columns.put(name, value);
      }
      text.add(byName ? "`" + parameter + "` => " + argument : argument);
    }
    return text.toString();
  }

  private static String bindTensors(
      List<?> tensors, String name, String previous, Map<String, Object> columns) {
    StringJoiner text = new StringJoiner(", ", "array(", ")");
    for (int i = 0; i < tensors.size(); i++) {
      if (tensors.get(i) == Call.PREVIOUS) {
        text.add(previous);
      } else {
        columns.put(name + "_" + i, tensors.get(i));
        text.add(name + "_" + i);
      }
    }
    return text.toString();
  }

  private boolean isLiteral(String parameter, Object value, Dice dice) {
    if (value instanceof PlainNumbers || parameter.equals("type") || parameter.equals("ndim")) {
      return true;
    }
    return !(value instanceof NaiveTensor) && dice.form("literal " + parameter, 4) < literalsInFour;
  }

  /** Adds a copy of a row with a NULL tensor, and one with any column NULL. */
  private void addNulls() {
    List<String> names = List.copyOf(samples.get(0).columns().keySet());
    for (String name : List.of("t", names.get(random.nextInt(names.size())))) {
      Sample model = samples.get(random.nextInt(samples.size()));
      Map<String, Object> columns = new LinkedHashMap<>(model.columns());
      columns.put(name, null);
      samples.add(new Sample(columns, model.calls(), null));
    }
    // The first row keeps its place, because the schema is read from it.
    Collections.shuffle(samples.subList(1, samples.size()), new Random(random.nextLong()));
  }

  private static Query query(String sql, List<Sample> samples) {
    StructType schema = new StructType();
    for (Map.Entry<String, Object> column : samples.get(0).columns().entrySet()) {
      schema = schema.add(column.getKey(), Call.type(column.getValue()));
    }
    List<Row> rows =
        samples.stream()
            .map(
                sample ->
                    RowFactory.create(sample.columns().values().stream().map(Call::cell).toArray()))
            .toList();
    return new Query(sql, schema, rows);
  }
}
