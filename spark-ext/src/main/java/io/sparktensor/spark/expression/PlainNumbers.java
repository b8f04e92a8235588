package io.sparktensor.spark.expression;

import java.math.BigDecimal;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.catalyst.expressions.BinaryArithmetic;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.CreateArray;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.UnaryMinus;
import org.apache.spark.sql.catalyst.expressions.UnaryPositive;
import org.apache.spark.sql.catalyst.trees.Origin;
import org.apache.spark.sql.catalyst.trees.SQLQueryContext;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.IntegerType;
import org.apache.spark.sql.types.LongType;

/**
 * Recognises literal arrays of plain numbers: those written without a type suffix or a cast. Like
 * Python's numbers in NumPy, they leave the choice of dtype to the tensor they meet.
 */
final class PlainNumbers {
  private PlainNumbers() {}

  /** Must see the argument as analysis left it: folding forgets how it was written. */
  static boolean isPlainArray(Expression argument) {
    return argument.dataType() instanceof ArrayType && isPlain(argument);
  }

  private static boolean isPlain(Expression expression) {
    if (expression instanceof Literal literal) {
      return isPlainLiteral(literal);
    }
    boolean combines =
        expression instanceof CreateArray
            || expression instanceof UnaryMinus
            || expression instanceof UnaryPositive
            || expression instanceof BinaryArithmetic;
    return combines
        && expression.children().forall(child -> isPlain(withoutCoercion(child, expression)));
  }

  /** A cast that Spark adds, as in {@code array(1, 0.5)}, has its parent's place in the query. */
  private static Expression withoutCoercion(Expression child, Expression parent) {
    return child instanceof Cast cast
            && cast.getTagValue(Cast.USER_SPECIFIED_CAST()).isEmpty()
            && cast.origin().startIndex().equals(parent.origin().startIndex())
            && cast.origin().stopIndex().equals(parent.origin().stopIndex())
        ? withoutCoercion(cast.child(), parent)
        : child;
  }

  private static boolean isPlainLiteral(Literal literal) {
    DataType type = literal.dataType();
    while (type instanceof ArrayType array) {
      type = array.elementType();
    }
    String text = StringUtils.deleteWhitespace(text(literal.origin()));
    if (type instanceof LongType) {
      return isNumber(text); // too large for an INT
    }
    if (type instanceof DoubleType || type instanceof DecimalType) {
      // A value from a DataFrame or a parameter has no digits in the text, and is plain too.
      return isNumber(text) || !isNumber(StringUtils.stripEnd(text, "BDbd"));
    }
    return type instanceof IntegerType;
  }

  private static boolean isNumber(String text) {
    try {
      return new BigDecimal(text).precision() > 0;
    } catch (NumberFormatException e) {
      return false;
    }
  }

  /** Returns a literal as it stands in the query, or nothing if it came from a DataFrame. */
  private static String text(Origin origin) {
    Object place = origin.context(); // Spark 3.5 declares it as SQL's, later versions as any
    if (!(place instanceof SQLQueryContext context) || !context.isValid()) {
      return "";
    }
    String sql = context.sqlText().get();
    int start = (Integer) context.originStartIndex().get();
    int end = (Integer) context.originStopIndex().get() + 1;
    int codePoints = sql.codePointCount(0, sql.length());
    if (codePoints == sql.length() || end > codePoints) {
      return sql.substring(start, end);
    }
    // The parser counts code points.
    return sql.substring(sql.offsetByCodePoints(0, start), sql.offsetByCodePoints(0, end));
  }
}
