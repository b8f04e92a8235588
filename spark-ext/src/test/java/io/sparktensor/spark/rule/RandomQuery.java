package io.sparktensor.spark.rule;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Writes a random query over the tables of {@link DifferentialTest}. {@code $call(x)} stands
 * wherever the sum of the tensor {@code x} is taken. Every relation has the same columns.
 */
final class RandomQuery {
  private static final String COLUMNS = "id, day, n, total, xs, m, s, pairs, t";

  private final Random random;

  /** The prefix of the columns that an expression may read. */
  private List<String> sides = List.of("");

  RandomQuery(long seed) {
    random = new Random(new SplittableRandom(seed).nextLong());
  }

  String sql() {
    String from = " FROM " + relation(random.nextInt(3)) + where(2);
    String call = chance(4) ? number(2) + " + $call(t)" : "$call(t)";
    return switch (random.nextInt(8)) {
      case 0 ->
          "SELECT %s, count(*), max(%s), sum(%s)%s GROUP BY 1"
              .formatted(pick("day", "n", "size(xs)"), number(2), call, from);
      case 1 ->
          "SELECT day, sum(%s) FILTER (WHERE %s), $total(t)%s GROUP BY 1"
              .formatted(number(1), condition(1), from);
      case 2 ->
          "SELECT id, %s AS v, %s AS w%s ORDER BY w, v, id LIMIT 7"
              .formatted(number(2), call, from);
      case 3 ->
          "SELECT %s, %s, %s%s".formatted(nested(), nested(), number(3), from)
              + pick("", " DISTRIBUTE BY $call(t)");
      default ->
          "SELECT id, %s, %s, %s, %s%s".formatted(nested(), number(2), condition(2), call, from);
    };
  }

  Map<String, Boolean> settings() {
    return Map.of(
        "spark.sql.ansi.enabled", !chance(8),
        "spark.sql.adaptive.enabled", chance(2),
        "spark.sql.codegen.wholeStage", !chance(8));
  }

  private String relation(int depth) {
    if (depth == 0) {
      return pick("parquets", "parquets", "arrows", "arrows", "own_parquets", "rows");
    }
    String input = relation(depth - 1);
    String query =
        switch (random.nextInt(9)) {
          case 0 -> select(Map.of(), input + where(1));
          case 1 -> select(Map.of("total", number(2), "xs", array(1)), input + where(2));
          case 2 ->
              select(
                  Map.of("total", number(1), "n", "$call(t) % 3", "t", pick("t", "$flip(t)")),
                  input);
          case 3 -> select(Map.of("total", window()), input + where(2));
          case 4 ->
              select(
                  Map.of("n", "e"),
                  input + " LATERAL VIEW " + pick("", "OUTER ") + "explode(" + array(1) + ") AS e");
          case 5 ->
              select(Map.of(), input + where(2))
                  + " UNION ALL "
                  + select(Map.of("n", number(1)), relation(0));
          case 6 -> select(Map.of(), input + " WHERE day IN (SELECT day FROM " + days() + ")");
          default -> join(input);
        };
    return "(" + query + ")";
  }

  private String select(Map<String, String> replaced, String from) {
    return Arrays.stream(COLUMNS.split(", "))
        .map(name -> replaced.containsKey(name) ? replaced.get(name) + " AS " + name : name)
        .collect(Collectors.joining(", ", "SELECT ", " FROM " + from));
  }

  /**
   * A filtered table with a row for each day, by which Spark can prune the other side's folders.
   */
  private String days() {
    String rows =
        pick("days", "days", select(Map.of("total", "$call(t)", "t", "$flip(t)"), "days"));
    return "(SELECT * FROM (%s) WHERE %s%s)"
        .formatted(
            rows.equals("days") ? "SELECT * FROM days" : rows,
            pick("id < 2", "id = 1", "$call(t) < 5", "total > 3"),
            pick("", " AND " + condition(1)));
  }

  private String join(String left) {
    String right = days();
    sides = List.of("l.", "r.");
    String on = "l.day = r.day" + (chance(3) ? " AND " + condition(2) : "");
    String kind = pick("", "", "", "LEFT", "RIGHT", "LEFT SEMI", "LEFT ANTI");
    sides = kind.contains(" ") ? List.of("l.") : sides;
    String columns =
        "l.id, l.day, l.n, %s AS total, %sxs, l.m, %ss, l.pairs, %st"
            .formatted(number(1), side(), side(), side());
    sides = List.of("");
    return "SELECT /*+ %s(r) */ %s FROM %s l %s JOIN %s r ON %s"
        .formatted(
            pick("BROADCAST", "BROADCAST", "BROADCAST", "MERGE", "SHUFFLE_HASH"),
            columns,
            left,
            kind,
            right,
            on);
  }

  private String window() {
    return pick(
        "sum(%s) OVER (PARTITION BY day ORDER BY id)".formatted(number(1)),
        "max(%s) OVER (PARTITION BY n)".formatted(number(1)),
        "rank() OVER (PARTITION BY day ORDER BY %s)".formatted(number(1)));
  }

  private String where(int oneIn) {
    return chance(oneIn)
        ? IntStream.rangeClosed(0, random.nextInt(3))
            .mapToObj(i -> condition(2))
            .collect(Collectors.joining(" AND ", " WHERE ", ""))
        : "";
  }

  private String condition(int depth) {
    String x = side();
    String quotient = "%stotal / %sn".formatted(x, x);
    return switch (random.nextInt(depth == 0 ? 7 : 14)) {
      case 0 -> x + pick("day < 3", "day IN (0, 2)", "day % 2 = 1");
      case 1 -> x + pick("s.a IS NULL", "xs IS NOT NULL", "t IS NOT NULL", "id > 5");
      case 2 -> "(%sn <> 0 AND %s BETWEEN 1 AND 9)".formatted(x, quotient);
      case 3 -> "(%sn = 0 OR (%s > 1 AND %<s < 20))".formatted(x, quotient);
      case 4, 5 -> "$call(%st) %s".formatted(x, pick("> 4", "< 20", "IS NOT NULL"));
      case 6 ->
          "%s(%sxs, x -> %s)"
              .formatted(pick("exists", "forall"), x, pick("x IS NULL", "x >= 0", "x <> 0"));
      case 7, 8 -> "(%s OR %s)".formatted(condition(depth - 1), condition(depth - 1));
      case 9 -> "(%s AND %s)".formatted(condition(depth - 1), condition(depth - 1));
      case 10 -> "NOT (%s)".formatted(condition(depth - 1));
      case 11 -> "array_contains(%s, 0)".formatted(array(depth - 1));
      default -> "%s %s %s".formatted(number(depth - 1), pick("<", ">=", "<=>"), number(depth - 1));
    };
  }

  private String number(int depth) {
    String x = side();
    return switch (random.nextInt(depth == 0 ? 6 : 15)) {
      case 0, 1 -> x + pick("id", "n", "total", "day");
      case 2 -> x + pick("s.a", "s.inner.d", "m['b']");
      case 3 ->
          pick("get(%sxs, 1)", "get(%spairs, 0).k", "size(%ss.b)", "get(%st.shape, 0)")
              .formatted(x);
      case 4 -> "$call(%st)".formatted(x);
      case 5 ->
          chance(4)
              ? "%stotal DIV %<sn".formatted(x)
              : "IF(%sn = 0, 0, %<stotal DIV %<sn)".formatted(x);
      case 6 -> "(%s + %s)".formatted(number(depth - 1), number(depth - 1));
      case 7, 8 ->
          "IF(%s, %s, %s)".formatted(condition(depth - 1), number(depth - 1), number(depth - 1));
      case 9 ->
          "%s(%s, %s)"
              .formatted(
                  pick("coalesce", "nullif", "greatest"), number(depth - 1), number(depth - 1));
      case 10 -> "%s(%s)".formatted(pick("size", "array_min", "hash"), array(depth - 1));
      case 11 ->
          "aggregate(%s, 0L, (sum, x) -> sum + nvl(x, %s))".formatted(array(depth - 1), number(0));
      case 12 -> "$first(concat(array_compact(%s), array(9L)))".formatted(array(depth - 1));
      case 13 -> "$same(%s)".formatted(number(depth - 1));
      default -> "$try(%st)".formatted(x);
    };
  }

  private String array(int depth) {
    String x = side();
    return switch (random.nextInt(depth == 0 ? 3 : 9)) {
      case 0, 1 -> x + "xs";
      case 2 -> pick("%ss.b", "map_values(%sm)", "%spairs.k").formatted(x);
      case 3, 4 -> "transform(%s, x -> x + %s)".formatted(array(depth - 1), number(0));
      case 5 -> "zip_with(%s, %s, (a, b) -> nvl(a, b))".formatted(array(depth - 1), array(0));
      case 6 -> "transform(%spairs, p -> p.k)".formatted(x);
      default ->
          "%s(%s)"
              .formatted(
                  pick("array_compact", "array_distinct", "array_sort", "sort_array", "reverse"),
                  array(depth - 1));
    };
  }

  private String nested() {
    return chance(2)
        ? array(2)
        : pick(
            "s",
            "m",
            "pairs",
            "s.inner",
            "to_json(s)",
            "map_filter(m, (k, v) -> v IS NULL)",
            "transform_values(m, (k, v) -> v + 1)",
            "filter(pairs, p -> p.k IS NULL)",
            "arrays_zip(xs, s.b)",
            "string(pairs)",
            "map_entries(m)");
  }

  private String side() {
    return sides.get(random.nextInt(sides.size()));
  }

  private String pick(String... choices) {
    return choices[random.nextInt(choices.length)];
  }

  private boolean chance(int oneIn) {
    return random.nextInt(oneIn) == 0;
  }
}
