package io.sparktensor.spark.source;

import io.sparktensor.spark.shim.Scala;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.StructFilters;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BinaryComparison;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.ElementAt;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetArrayItem;
import org.apache.spark.sql.catalyst.expressions.GreaterThan;
import org.apache.spark.sql.catalyst.expressions.GreaterThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.InSet;
import org.apache.spark.sql.catalyst.expressions.LessThan;
import org.apache.spark.sql.catalyst.expressions.LessThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.expressions.StringPredicate;
import org.apache.spark.sql.catalyst.expressions.StringRegexExpression;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import scala.Option;

/** Finds what a query's conditions say of {@code name}, {@code index} and {@code origin}. */
final class RowFilters {
  /** The columns that come from the files, and not from partition folders. */
  private final StructType columns;

  private RowFilters(StructType columns) {
    this.columns = columns;
  }

  /** Leaves out the conditions that it cannot follow. */
  static RowFilter of(List<Expression> conditions, StructType columns) {
    RowFilters filters = new RowFilters(columns);
    return new RowFilter.And(
        conditions.stream().map(filters::term).filter(Objects::nonNull).toList());
  }

  /** These are what Spark gives a file format. They cannot speak of an array's elements. */
  static RowFilter ofSources(List<Filter> filters, StructType columns) {
    return of(
        filters.stream()
            .map(filter -> StructFilters.filterToExpression(filter, name -> bound(name, columns)))
            .filter(Option::isDefined)
            .map(Option::get)
            .toList(),
        columns);
  }

  private static Option<BoundReference> bound(String name, StructType columns) {
    int ordinal = List.of(columns.fieldNames()).indexOf(name.replace("`", ""));
    return ordinal < 0 || !ArrayColumn.isOne(columns.apply(ordinal))
        ? Option.empty()
        : Option.apply(new BoundReference(ordinal, columns.apply(ordinal).dataType(), true));
  }

  private boolean is(ArrayColumn column, Expression expression) {
    Expression bound =
        expression instanceof Attribute attribute
            ? bound(attribute.name(), columns).getOrElse(() -> null)
            : expression;
    return bound instanceof BoundReference reference
        && ArrayColumn.of(columns.apply(reference.ordinal())) == column;
  }

  private @Nullable RowFilter term(Expression condition) {
    List<Expression> parts = Scala.list(condition.children());
    if (condition instanceof And || condition instanceof Or || condition instanceof Not) {
      List<@Nullable RowFilter> terms = parts.stream().map(this::term).toList();
      if (terms.stream().anyMatch(Objects::isNull)) {
        return null;
      }
      if (condition instanceof And) {
        return new RowFilter.And(List.copyOf(terms));
      }
      RowFilter none =
          new RowFilter.And(terms.stream().<RowFilter>map(RowFilter.Not::new).toList());
      return condition instanceof Not ? none : new RowFilter.Not(none);
    }
    List<Expression> subjects = parts.stream().filter(part -> !(part instanceof Literal)).toList();
    if (subjects.size() != 1) {
      return null;
    }
    Expression subject = subjects.get(0);
    if (is(ArrayColumn.NAME, subject)) {
      return ofName(condition);
    }
    if (is(ArrayColumn.ORIGIN, subject)) {
      return ofWholeOrigin(
          condition, parts.get(parts.get(0).equals(subject) ? parts.size() - 1 : 0));
    }
    Integer axis = axis(subject);
    NavigableMap<Long, Long> ranges = ranges(condition, parts, parts.get(0).equals(subject));
    return ranges != null && (axis != null || is(ArrayColumn.INDEX, subject))
        ? new RowFilter.Among(axis, ranges)
        : null;
  }

  private static @Nullable RowFilter ofName(Expression condition) {
    boolean isPlain =
        Stream.of(
                BinaryComparison.class,
                In.class,
                InSet.class,
                StringPredicate.class,
                StringRegexExpression.class)
            .anyMatch(kind -> kind.isInstance(condition));
    Expression name = new BoundReference(0, DataTypes.StringType, false);
    return isPlain
        ? new RowFilter.Name(condition.mapChildren(part -> part instanceof Literal ? part : name))
        : null;
  }

  private static @Nullable RowFilter ofWholeOrigin(Expression condition, Expression other) {
    if (!(isEquality(condition)
        && other instanceof Literal literal
        && literal.value() instanceof ArrayData values)) {
      return null;
    }
    long[] origin = new long[values.numElements()];
    for (int axis = 0; axis < origin.length; axis++) {
      if (values.isNullAt(axis)) {
        return null;
      }
      origin[axis] = values.getLong(axis);
    }
    return new RowFilter.At(Arrays.stream(origin).boxed().toList());
  }

  /** Returns the axis of {@code origin[axis]} or {@code element_at(origin, axis + 1)}. */
  private @Nullable Integer axis(Expression subject) {
    List<Expression> parts = Scala.list(subject.children());
    int first = subject instanceof ElementAt ? 1 : 0;
    return (subject instanceof GetArrayItem || subject instanceof ElementAt)
            && is(ArrayColumn.ORIGIN, parts.get(0))
            && parts.get(1) instanceof Literal literal
            && literal.value() instanceof Integer position
            && position >= first
        ? position - first
        : null;
  }

  private static boolean isEquality(Expression condition) {
    return condition instanceof EqualTo || condition instanceof EqualNullSafe;
  }

  private static @Nullable NavigableMap<Long, Long> ranges(
      Expression condition, List<Expression> parts, boolean isSubjectFirst) {
    List<@Nullable Object> values = new ArrayList<>();
    if (condition instanceof InSet in) {
      in.hset().foreach(values::add);
    }
    for (Expression part : parts) {
      if (part instanceof Literal literal) {
        values.add(literal.value());
      }
    }
    TreeMap<Long, Long> ranges = new TreeMap<>();
    for (Object value : values) {
      if (!(value instanceof Long number)) {
        return null;
      }
      ranges.put(number, number);
    }
    if (isEquality(condition)
        || condition instanceof InSet
        || (condition instanceof In && isSubjectFirst)) {
      return ranges;
    }
    boolean isLess = condition instanceof LessThan || condition instanceof LessThanOrEqual;
    boolean isStrict = condition instanceof LessThan || condition instanceof GreaterThan;
    if (!(isLess || isStrict || condition instanceof GreaterThanOrEqual)) {
      return null;
    }
    // No index or origin comes near the ends of a long, so this leaves room for a step.
    long bound = Math.max(-2, Math.min(ranges.firstKey(), Long.MAX_VALUE - 1));
    int step = isStrict ? 1 : 0;
    return new TreeMap<>(
        isLess == isSubjectFirst
            ? Map.of(Long.MIN_VALUE, bound - step)
            : Map.of(bound + step, Long.MAX_VALUE));
  }
}
