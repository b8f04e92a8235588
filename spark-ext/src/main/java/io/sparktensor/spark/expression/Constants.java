package io.sparktensor.spark.expression;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.functions.Declaration;
import io.sparktensor.kernels.functions.Parameter;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.kernels.plan.Analysis;
import io.sparktensor.kernels.plan.Formula;
import io.sparktensor.spark.row.TensorSchema;
import io.sparktensor.spark.row.input.HeapTensors;
import io.sparktensor.spark.row.input.SqlNumbers;
import io.sparktensor.spark.shim.Scala;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NonSQLExpression;
import org.apache.spark.sql.catalyst.expressions.Nondeterministic;
import org.apache.spark.sql.catalyst.expressions.ScalarSubquery;
import org.apache.spark.sql.catalyst.expressions.Unevaluable;
import org.apache.spark.sql.catalyst.expressions.UserDefinedExpression;
import org.apache.spark.sql.catalyst.trees.TreeNodeTag;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import scala.Option;

/**
 * Finds the arguments that are the same for every row, and puts their values in their place: a
 * {@link BroadcastConstant} for a large tensor, and a literal for anything else.
 */
public final class Constants {
  /** A value up to this size stays a literal, which Spark can fold. */
  private static final int MAX_LITERAL_BYTES = 64 << 10;

  /** Catalyst copies tags to the nodes that replace a node, so this one names its owner. */
  private record Evaluated(Expression argument, boolean weak, Expression value) {}

  private static final TreeNodeTag<Evaluated> EVALUATED = new TreeNodeTag<>("tensor constant");

  /** A constant result is folded if it has at most this many more elements than its literals. */
  private static final long MAX_FOLDED_GROWTH = 4096;

  private Constants() {}

  /** Tells whether the driver can compute an expression, once the query's subqueries have run. */
  public static boolean isSameForEveryRow(Expression expression) {
    if (expression instanceof ScalarSubquery || expression.children().isEmpty()) {
      return expression.foldable()
          || expression instanceof BroadcastConstant
          || expression instanceof ModelPath
          || expression instanceof org.apache.spark.sql.execution.ScalarSubquery
          || (expression instanceof ScalarSubquery subquery && !subquery.isCorrelated());
    }
    boolean mayDoAnything =
        TensorLet.isRef(expression)
            || expression instanceof Nondeterministic
            || expression instanceof UserDefinedExpression
            || expression instanceof NonSQLExpression
            || expression instanceof Unevaluable;
    return !mayDoAnything && expression.children().forall(Constants::isSameForEveryRow);
  }

  /**
   * Returns an expression's value if analysis can know it. Returns null for a column, and for a
   * constant that fails or cannot be evaluated yet.
   */
  static @Nullable Literal literal(Expression expression) {
    try {
      return expression.foldable()
          ? new Literal(expression.eval(null), expression.dataType())
          : null;
    } catch (Exception e) {
      return null;
    }
  }

  /**
   * Replaces a large literal as soon as analysis meets it. One in a query's text waits until the
   * query runs, because it may stand in {@code VALUES}, which takes only what is foldable.
   */
  static Expression early(Parameter<?> parameter, Expression argument, Declaration function) {
    boolean applies =
        argument instanceof Literal
            && argument.origin().sqlText().isEmpty()
            && takesTensor(parameter, argument, function);
    return applies
            && evaluate(argument, true, PlainNumbers.isPlainArray(argument))
                instanceof BroadcastConstant constant
        ? constant
        : argument;
  }

  /** Evaluates the constant arguments of all the calls in an expression. */
  static Expression settle(Expression expression) {
    Expression top = expression instanceof DeclaredCall call ? settleArguments(call) : expression;
    return top.mapChildren(Constants::settle);
  }

  /**
   * As {@link #settle}, and broadcasts the values, which the scheduler's thread would otherwise do.
   */
  public static Expression broadcast(Expression expression) {
    Expression settled = settle(expression);
    Expressions.find(settled, BroadcastConstant.class).forEach(BroadcastConstant::share);
    return settled;
  }

  /** Evaluates one call's constant arguments, but not the calls that fuse with it. */
  static Expression settleArguments(DeclaredCall call) {
    CallSite site = call.site();
    List<Expression> arguments = Scala.list(call.children());
    for (int index = 0; index < arguments.size(); index++) {
      Expression argument = arguments.get(index);
      boolean isTensor = takesTensor(site.parameter(index), argument, site.declaration());
      arguments.set(index, settle(argument, isTensor, site.weak().get(index)));
    }
    return call.withNewChildren(Scala.seq(arguments));
  }

  private static Expression settle(Expression argument, boolean isTensor, boolean weak) {
    boolean stays =
        argument instanceof BroadcastConstant
            || argument instanceof ModelPath
            || (argument instanceof Literal && !isTensor)
            || (TensorCall.givesTensor(argument)
                && !TensorCall.isCodec(argument)
                && !(isTensor && onlyTypesBytes(argument)))
            || !isSameForEveryRow(argument);
    return stays ? argument : evaluate(argument, isTensor, weak);
  }

  private static boolean takesTensor(
      Parameter<?> parameter, Expression argument, Declaration function) {
    DataType type = argument.dataType();
    return switch (parameter.kind()) {
      case BYTES, MODEL -> type instanceof BinaryType;
      case NAMED_TENSORS -> true;
      // tensor() reads decimals by its dtype, so their values are not yet a tensor.
      case TENSOR ->
          !(function.has(Declaration.Trait.READS_DECIMALS)
              && SqlNumbers.element(type) instanceof DecimalType);
      case TENSORS -> type instanceof StructType; // one element of a written array
      default -> false;
    };
  }

  /** Many copies of a call share one argument, so its value is kept with it. */
  @SuppressWarnings("ReferenceEquality")
  private static Expression evaluate(Expression argument, boolean isTensor, boolean weak) {
    Option<Evaluated> known;
    synchronized (EVALUATED) {
      known = argument.getTagValue(EVALUATED);
    }
    if (isTensor && known.exists(last -> last.argument() == argument && last.weak() == weak)) {
      return known.get().value();
    }
    try {
      Expression value =
          onlyTypesBytes(argument) ? typed((TensorCall) argument) : value(argument, isTensor, weak);
      if (value instanceof BroadcastConstant) {
        synchronized (EVALUATED) {
          argument.setTagValue(EVALUATED, new Evaluated(argument, weak, value));
        }
      }
      return value;
    } catch (Exception e) {
      // Its subquery has not run yet, or it is faulty. Then the first row to need it says so.
      return argument;
    }
  }

  private static Expression value(Expression argument, boolean isTensor, boolean weak) {
    Object value = argument.eval(InternalRow.empty());
    BroadcastConstant large =
        isTensor && value != null ? large(value, argument.dataType(), weak) : null;
    if (large != null) {
      return large;
    }
    return argument instanceof Literal ? argument : new Literal(value, argument.dataType());
  }

  /** NumPy arrays and {@code Tensor}s arrive as such a call, which gives no order. */
  private static boolean onlyTypesBytes(Expression argument) {
    return argument instanceof TensorCall call
        && call.declaration().has(Declaration.Trait.KEEPS_BYTES)
        && call.children().size() == 3;
  }

  /** Spares a device from holding both the bytes and the tensor that it would make of them. */
  private static Expression typed(TensorCall written) {
    TensorCall call = (TensorCall) settleArguments(written);
    Formula.Call formula = new FormulaBuilder().of(call);
    if (!(call.children().head() instanceof BroadcastConstant bytes
        && formula.arguments().get(1) instanceof Formula.ValueLiteral name
        && formula.arguments().get(2) instanceof Formula.ValueLiteral)) {
      return written;
    }
    TensorType type =
        new TensorType(DType.of((String) name.value()), Analysis.resultShape(formula));
    if (type.dtype() == DType.BOOL) {
      return written; // the call decides what a byte other than 0 or 1 becomes
    }
    HeapTensor tensor = new HeapTensor(type, (byte[]) bytes.eval(InternalRow.empty()));
    return new BroadcastConstant(SharedTensor.of(tensor), TensorSchema.TYPE, false);
  }

  /** Returns null unless the value is binary, an array or a tensor, and too large for a literal. */
  static @Nullable BroadcastConstant large(Object value, DataType type, boolean weak) {
    if (value instanceof byte[] bytes) {
      return large(HeapTensor.ofBytes(bytes), DataTypes.BinaryType, false);
    }
    HeapTensor tensor =
        type instanceof ArrayType || type instanceof StructType
            ? HeapTensors.read(value, type)
            : null;
    return tensor == null ? null : large(tensor, TensorSchema.TYPE, weak);
  }

  private static @Nullable BroadcastConstant large(HeapTensor tensor, DataType type, boolean weak) {
    return tensor.data().length > MAX_LITERAL_BYTES
        ? new BroadcastConstant(SharedTensor.of(tensor), type, weak)
        : null;
  }

  /** Tells whether Spark may fold a call: it is constant, and not much larger than its literals. */
  static boolean isSmall(TensorCall call, Formula.Call formula) {
    return !call.declaration().has(Declaration.Trait.EXPANDS)
        && call.children().forall(Expression::foldable)
        && growsLittle(formula);
  }

  private static boolean growsLittle(Formula.Call constant) {
    double elements = 1;
    for (int length : Analysis.resultShape(constant).toInts()) {
      elements *= Math.max(length, 1); // empty arrays take room too
    }
    return elements <= MAX_FOLDED_GROWTH + literals(constant);
  }

  private static long literals(Formula formula) {
    return formula instanceof Formula.TensorLiteral literal
        ? literal.type().shape().size()
        : formula.arguments().stream().mapToLong(Constants::literals).sum();
  }
}
