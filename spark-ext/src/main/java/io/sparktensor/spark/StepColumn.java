package io.sparktensor.spark;

import io.sparktensor.spark.shim.Bases;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.functions;

/**
 * A call that remembers its arguments. Spark takes an expression for a tree, so a chain whose steps
 * each read the last one twice would double with each step. A call on such columns names what is
 * read twice with {@code tensor_let} instead.
 */
final class StepColumn extends Bases.ForColumn {
  /** A step of up to this many calls is cheap to repeat, and reads better without a name. */
  private static final int MAX_REPEATED_CALLS = 32;

  private static final String ARRAY = "array";
  private static final AtomicLong COUNT = new AtomicLong();

  private final String function;
  private final List<Column> arguments;
  private final long calls;

  /** Higher than that of any step that this one reads. */
  private final long serial = COUNT.incrementAndGet();

  private StepColumn(Column column, String function, List<Column> arguments) {
    super(column);
    this.function = function;
    this.arguments = arguments;
    long inside = steps(arguments).mapToLong(step -> step.calls).sum();
    this.calls = Math.min(1 + inside, MAX_REPEATED_CALLS + 1);
  }

  /** Returns an array of tensors. It cannot have a name, so its reader reads its elements. */
  static Column array(List<Column> elements) {
    return new StepColumn(call(ARRAY, elements, Map.of()), ARRAY, elements);
  }

  /** {@code function} must give a tensor. */
  static Column of(String function, List<Column> arguments) {
    Map<Long, Column> rewritten = new HashMap<>();
    Deque<Column[]> bindings = new ArrayDeque<>();
    Map<Long, Integer> reads = new HashMap<>();
    for (StepColumn step : stepsToRewrite(arguments, reads)) {
      Column column = rewritten.isEmpty() ? step : call(step.function, step.arguments, rewritten);
      if (reads.getOrDefault(step.serial, 0) > 1) {
        Column name = functions.lit("_" + bindings.size());
        bindings.push(new Column[] {name, column});
        column = functions.call_function("tensor_ref", name);
      }
      if (!bindings.isEmpty()) {
        rewritten.put(step.serial, column);
      }
    }
    Column result = call(function, arguments, rewritten);
    for (Column[] binding : bindings) {
      result = functions.call_function("tensor_let", binding[0], binding[1], result);
    }
    return new StepColumn(result, function, arguments);
  }

  /**
   * Returns the long steps that lead to the arguments, earliest first, and counts how often each is
   * read. It goes back to the last step through which all earlier ones are read.
   */
  private static Deque<StepColumn> stepsToRewrite(
      List<Column> arguments, Map<Long, Integer> reads) {
    NavigableMap<Long, StepColumn> waiting = new TreeMap<>();
    Deque<StepColumn> found = new ArrayDeque<>();
    List<Column> next = arguments;
    do {
      for (StepColumn step : steps(next).filter(step -> step.calls > MAX_REPEATED_CALLS).toList()) {
        reads.merge(step.serial, 1, Integer::sum);
        waiting.put(step.serial, step);
      }
      if (!waiting.isEmpty()) {
        found.push(waiting.pollLastEntry().getValue());
        next = found.element().arguments;
      }
    } while (!waiting.isEmpty());
    return found;
  }

  private static Stream<StepColumn> steps(List<Column> columns) {
    return columns.stream()
        .filter(StepColumn.class::isInstance)
        .map(StepColumn.class::cast)
        .flatMap(step -> step.function.equals(ARRAY) ? steps(step.arguments) : Stream.of(step));
  }

  private static Column call(String function, List<Column> arguments, Map<Long, Column> rewritten) {
    Column[] columns = arguments.toArray(Column[]::new);
    for (int index = 0; index < columns.length; index++) {
      if (columns[index] instanceof StepColumn step) {
        columns[index] =
            step.function.equals(ARRAY)
                ? call(ARRAY, step.arguments, rewritten)
                : rewritten.getOrDefault(step.serial, step);
      }
    }
    return functions.call_function(function, columns);
  }
}
