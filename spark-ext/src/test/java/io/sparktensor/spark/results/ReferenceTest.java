package io.sparktensor.spark.results;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.sparktensor.spark.results.reference.NaiveTensor;
import io.sparktensor.spark.results.reference.Reference;
import io.sparktensor.spark.results.reference.Refusal;
import io.sparktensor.spark.results.reference.Undecided;
import io.sparktensor.spark.shim.Scala;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.spark.sql.catalyst.analysis.UnresolvedAttribute;
import org.apache.spark.sql.catalyst.analysis.UnresolvedExtractValue;
import org.apache.spark.sql.catalyst.analysis.UnresolvedFunction;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedArgumentExpression;
import org.apache.spark.sql.catalyst.parser.CatalystSqlParser;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.unsafe.types.UTF8String;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Holds the naive reference to NumPy's answers, so that other tests can be held to it. */
class ReferenceTest {
  /** What gives arrays of tensors or NULLs, which the reference does not have. */
  private static final Pattern OUT_OF_REACH = Pattern.compile("tensor_unstack|try_tensor");

  @ParameterizedTest
  @ValueSource(strings = {"core.jsonl", "more.jsonl", "wider.jsonl", CorpusCase.FURTHER})
  void theReferenceGivesTheCorpusAnswers(String file) throws Exception {
    List<String> undecided = Collections.synchronizedList(new ArrayList<>());
    Checks checks = new Checks();
    for (CorpusCase each : CorpusCase.read(file)) {
      if (OUT_OF_REACH.matcher(each.sql()).find()) {
        continue;
      }
      checks.add(
          each.name() + ": " + each.sql(),
          () -> {
            try {
              check(each);
            } catch (Undecided e) {
              undecided.add(each.name() + ": " + e.getMessage());
            }
          });
    }
    checks.run();
    assertThat(undecided).as("cases on which the reference has no opinion").hasSizeLessThan(5);
  }

  private static void check(CorpusCase each) {
    Expression expression = new CatalystSqlParser().parseExpression(each.sql());
    if (each.expected() == null) {
      assertThatExceptionOfType(Refusal.class).isThrownBy(() -> evaluate(expression, each));
    } else {
      NaiveTensor result = (NaiveTensor) evaluate(expression, each);
      assertThat(each.expected().mismatch(result, each::agree)).isEmpty();
    }
  }

  private static Object evaluate(Expression expression, CorpusCase each) {
    if (expression instanceof UnresolvedAttribute column) {
      return each.inputs().get(column.name());
    }
    if (expression instanceof NamedArgumentExpression named) {
      return evaluate(named.value(), each);
    }
    if (expression instanceof Literal literal) {
      if (literal.value() instanceof Decimal decimal) {
        return decimal.toDouble();
      }
      return literal.value() instanceof UTF8String text ? text.toString() : literal.value();
    }
    if (expression instanceof Cast) {
      // The corpus casts only to give an empty array its type.
      return new int[0];
    }
    if (expression instanceof UnresolvedExtractValue field) {
      return call((UnresolvedFunction) field.child(), "." + field.extraction(), each);
    }
    return call((UnresolvedFunction) expression, "", each);
  }

  private static Object call(UnresolvedFunction call, String field, CorpusCase each) {
    String function = call.nameParts().head() + field;
    List<Expression> arguments = Scala.list(call.arguments());
    List<Object> values = arguments.stream().map(argument -> evaluate(argument, each)).toList();
    return switch (function) {
      case "array" -> array(values);
      case "double" -> Double.valueOf((String) values.get(0));
      case "unhex" -> HexFormat.of().parseHex((String) values.get(0));
      default -> {
        Map<String, Object> named = new HashMap<>();
        for (int i = 0; i < values.size(); i++) {
          named.put(
              arguments.get(i) instanceof NamedArgumentExpression argument
                  ? argument.key()
                  : Reference.parameters(function).get(i),
              values.get(i));
        }
        yield Reference.call(function, named);
      }
    };
  }

  private static Object array(List<Object> values) {
    if (values.get(0) instanceof NaiveTensor) {
      return values;
    }
    return values.toArray(size -> (Object[]) Array.newInstance(values.get(0).getClass(), size));
  }
}
