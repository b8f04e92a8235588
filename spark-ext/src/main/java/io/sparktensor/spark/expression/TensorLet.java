package io.sparktensor.spark.expression;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.Catalog;
import io.sparktensor.kernels.functions.Implementation;
import io.sparktensor.spark.row.TensorSchema;
import io.sparktensor.spark.shim.Bases;
import io.sparktensor.spark.shim.Scala;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StringType;
import scala.collection.immutable.Seq;

/**
 * A call of {@code tensor_let}. It lets Catalyst hold a step once, however often the chain reads
 * it; {@link FormulaBuilder} then gives each reader the same formula.
 *
 * <p>A {@code tensor_ref} has a value only within that formula. So each one is joined to its {@code
 * tensor_let} by calls that fuse, and as a conditional expression this keeps Spark from evaluating
 * any of them apart. Anywhere else, the step is written out in its place.
 */
public final class TensorLet extends TensorCall implements Bases.ForGuard {
  private static final String LET = Catalog.of(Implementation.Builtin.LET).name();
  private static final String REF = Catalog.of(Implementation.Builtin.REF).name();

  private static final long serialVersionUID = 1L;

  /** Catalyst copies a node through its public constructor. */
  public TensorLet(CallSite site, Seq<Expression> arguments) {
    super(site, arguments);
  }

  /** Builds {@code tensor_ref}, which analysis refuses unless a {@code tensor_let} binds it. */
  static Expression ref(Expression name) {
    Literal text = literal(name);
    CallSite site = new CallSite(REF, List.of(0), List.of(false), List.of(), TensorSchema.TYPE);
    String refusal = "%s: no %s around it names '%s'".formatted(REF, LET, text.value());
    return new TensorCall(site.refusing(refusal), Scala.seq(List.of(text)));
  }

  /** Builds {@code tensor_let}. {@code step} must be of {@link TensorSchema#TYPE}. */
  static Expression of(Expression name, Expression step, Expression expression) {
    return new Binding(literal(name), step).around(expression);
  }

  private static Literal literal(Expression name) {
    Literal text = Constants.literal(name);
    if (text == null || text.value() == null || !(text.dataType() instanceof StringType)) {
      throw new TensorException("name must be a literal string, but is " + name.sql());
    }
    return new Literal(text.value(), DataTypes.StringType);
  }

  static boolean isRef(Expression expression) {
    return expression instanceof TensorCall call
        && call.declaration().implementation() == Implementation.Builtin.REF;
  }

  private record Binding(Literal name, Expression step) {
    /** Puts a {@code tensor_let} around each largest fused call that reads the step. */
    Expression around(Expression expression) {
      if (!isReadBy(expression)) {
        return expression;
      }
      if (isRef(expression)) {
        return step;
      }
      if (!givesTensor(expression) || ((TensorCall) expression).isLenient()) {
        return mapInScope(expression, this::around);
      }
      Expression fused = within((TensorCall) expression);
      if (!isReadBy(fused)) {
        return fused;
      }
      CallSite site =
          new CallSite(
              LET, List.of(0, 1, 2), List.of(false, false, false), List.of(), TensorSchema.TYPE);
      return new TensorLet(site, Scala.seq(List.of(name, step, fused)));
    }

    private Expression within(TensorCall call) {
      if (isRef(call)) {
        return hasName(call) ? call.at(call.site().asLenient(false)) : call;
      }
      return mapInScope(
          call, child -> call.absorbs(child) ? within((TensorCall) child) : around(child));
    }

    private boolean isReadBy(Expression expression) {
      if (isRef(expression)) {
        return hasName(expression);
      }
      return hides(expression)
          ? isReadBy(((TensorLet) expression).step())
          : expression.children().exists(this::isReadBy);
    }

    private Expression mapInScope(Expression parent, UnaryOperator<Expression> rewrite) {
      if (!hides(parent)) {
        return parent.mapChildren(rewrite::apply);
      }
      TensorLet inner = (TensorLet) parent;
      return inner.withChildren(
          Scala.seq(List.of(name, rewrite.apply(inner.step()), inner.expression())));
    }

    private boolean hides(Expression expression) {
      return expression instanceof TensorLet && hasName(expression);
    }

    private boolean hasName(Expression call) {
      return call.children().head().equals(name);
    }
  }

  Expression step() {
    return children().apply(1);
  }

  Expression expression() {
    return children().apply(2);
  }

  @Override
  TensorCall at(CallSite site) {
    return new TensorLet(site, children());
  }

  @Override
  protected Expression withChildren(Seq<Expression> children) {
    return new TensorLet(site(), children);
  }
}
