package io.sparktensor.spark.expression;

import io.sparktensor.kernels.functions.Parameter;
import io.sparktensor.spark.row.TensorSchema;
import io.sparktensor.spark.shim.Scala;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.CreateArray;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.PrettyAttribute;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Seq;

/** Prints a call for plans and column names, with large literals left out. */
final class CallText {
  private static final int MAX_ELEMENTS = 16;
  private static final int MAX_BYTES = 64;

  private CallText() {}

  static String of(DeclaredCall call, Function<Expression, String> printer) {
    if (call.isLenient()) {
      return TryTensorBuilder.FUNCTION
          + "("
          + printer.apply(TryTensorBuilder.asWritten(call))
          + ")";
    }
    return of(call.site(), call.children(), call instanceof TensorCall, printer);
  }

  /** {@code flattens} says that the tensors of a written array are arguments of their own. */
  static String of(
      CallSite site,
      Seq<Expression> children,
      boolean flattens,
      Function<Expression, String> printer) {
    StringJoiner text = new StringJoiner(", ", site.function() + "(", ")" + site.selector());
    List<Expression> arguments = Scala.list(children);
    int index = 0;
    for (int written = 0; index < arguments.size(); written++) {
      int position = site.parameters().get(index);
      int end = site.parameters().lastIndexOf(position) + 1;
      Parameter<?> parameter = site.parameter(index);
      List<String> parts =
          arguments.subList(index, end).stream()
              .map(argument -> printer.apply(shorten(argument)))
              .toList();
      String value = String.join(", ", parts);
      if (flattens && parameter.kind() == Parameter.Kind.TENSORS) {
        value = "array(" + value + ")";
      } else if (parameter.kind() == Parameter.Kind.NAMED_TENSORS && !site.names().isEmpty()) {
        value =
            IntStream.range(0, parts.size())
                .mapToObj(
                    field ->
                        Literal.create(site.names().get(field), DataTypes.StringType).sql()
                            + ", "
                            + parts.get(field))
                .collect(Collectors.joining(", ", "named_struct(", ")"));
      }
      text.add((position == written ? "" : parameter.name() + " => ") + value);
      index = end;
    }
    return text.toString();
  }

  private static Expression shorten(Expression expression) {
    if (expression instanceof DeclaredCall) {
      return expression;
    }
    String summary = summary(expression);
    return summary == null
        ? expression.mapChildren(CallText::shorten)
        : new PrettyAttribute("<" + summary + ">", DataTypes.NullType);
  }

  private static @Nullable String summary(Expression expression) {
    if (expression instanceof CreateArray) {
      return valuesSummary(countWritten(expression));
    }
    // Spark turns literals into these before it names a column.
    if (expression instanceof PrettyAttribute pretty && pretty.name().length() > 4 * MAX_BYTES) {
      return pretty.name().length() + " characters";
    }
    if (!(expression instanceof Literal literal)) {
      return null;
    }
    Object value = literal.value();
    if (value instanceof byte[] bytes && bytes.length > MAX_BYTES) {
      return bytes.length + " bytes";
    }
    if (value instanceof UTF8String string && string.numBytes() > MAX_BYTES) {
      return string.numChars() + " characters";
    }
    if (value instanceof ArrayData array) {
      return valuesSummary(countStored(array, literal.dataType()));
    }
    if (value instanceof InternalRow) {
      return TensorSchema.isTensor(literal.dataType()) ? "tensor" : "struct";
    }
    return null;
  }

  private static @Nullable String valuesSummary(long count) {
    return count > MAX_ELEMENTS ? count + " values" : null;
  }

  private static long countWritten(Expression expression) {
    return expression instanceof CreateArray
        ? Scala.list(expression.children()).stream().mapToLong(CallText::countWritten).sum()
        : 1;
  }

  private static long countStored(ArrayData array, DataType type) {
    if (!(type instanceof ArrayType outer && outer.elementType() instanceof ArrayType inner)) {
      return array.numElements();
    }
    long count = 0;
    for (int index = 0; index < array.numElements(); index++) {
      count += array.isNullAt(index) ? 1 : Math.max(1, countStored(array.getArray(index), inner));
    }
    return count;
  }
}
