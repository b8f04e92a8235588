package io.sparktensor.spark.expression;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.Declaration;
import io.sparktensor.kernels.functions.Implementation;
import io.sparktensor.spark.row.TaskError;
import io.sparktensor.spark.row.output.CallWriter;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Seq;

/**
 * A call of any tensor function. The planner moves most calls into an operator; the others are
 * evaluated here, a row at a time.
 */
public sealed class TensorCall extends DeclaredCall permits TensorLet {
  private static final long serialVersionUID = 1L;

  private transient @Nullable RowEvaluator evaluator;

  /** Catalyst copies a node through its public constructor. */
  public TensorCall(CallSite site, Seq<Expression> arguments) {
    super(site, arguments);
  }

  /** Returns the call that a column is, or null if it is anything else. */
  public static @Nullable TensorCall of(NamedExpression column) {
    return column instanceof Alias alias && alias.child() instanceof TensorCall call ? call : null;
  }

  /** Tells whether this is a call that decodes or encodes. */
  public static boolean isCodec(Expression expression) {
    return expression instanceof TensorCall call
        && call.declaration().implementation() instanceof Implementation.Codec;
  }

  /** Tells whether this is a call that runs a model. */
  public static boolean isPrediction(Expression expression) {
    return expression instanceof TensorCall call
        && call.declaration().implementation() instanceof Implementation.Model;
  }

  /** Tells whether two predictions differ at most in their output, so that one run serves both. */
  public boolean sharesRunWith(TensorCall other) {
    return isLenient() == other.isLenient()
        && site().names().equals(other.site().names())
        && modelAndInputs().equals(other.modelAndInputs());
  }

  /** Returns the arguments that are no settings. */
  private List<Expression> modelAndInputs() {
    return IntStream.range(0, children().size())
        .filter(index -> !site().parameter(index).kind().isSetting())
        .mapToObj(index -> children().apply(index).canonicalized())
        .toList();
  }

  /** Tells whether this is a call that gives a tensor, and so can be part of a larger formula. */
  public static boolean givesTensor(Expression argument) {
    return argument instanceof TensorCall call && call.site().result() == Declaration.Result.TENSOR;
  }

  /**
   * Tells whether an argument becomes part of this call's formula, which is lenient as a whole or
   * not at all.
   */
  public boolean absorbs(Expression argument) {
    return givesTensor(argument) && ((TensorCall) argument).isLenient() == isLenient();
  }

  /**
   * Turns a field of a call that gives two tensors into a call of that part, and leaves all else.
   */
  public static Expression asPart(Expression expression) {
    return expression instanceof GetStructField field
            && field.child() instanceof TensorCall call
            && call.site().result() == Declaration.Result.TOP
        ? call.at(call.site().asPart(field.ordinal()))
        : expression;
  }

  /** Returns a writer for the {@linkplain FormulaBuilder#outputs outputs} of this call. */
  public CallWriter newWriter() {
    return new CallWriter(site().function(), site().result(), dataType(), isLenient());
  }

  @Override
  TensorCall at(CallSite site) {
    return new TensorCall(site, children());
  }

  @Override
  public synchronized @Nullable Object eval(InternalRow input) {
    try {
      if (evaluator == null) {
        evaluator = new RowEvaluator(this);
      }
      return evaluator.evaluate(input);
    } catch (TensorException e) {
      throw TaskError.inCall(e);
    } catch (IllegalStateException e) {
      throw TaskError.of(e);
    }
  }

  @Override
  protected Expression withChildren(Seq<Expression> children) {
    return new TensorCall(site(), children);
  }
}
