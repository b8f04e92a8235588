package io.sparktensor.spark.catalyst.expression;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.Parameter;
import java.util.List;
import java.util.Objects;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Seq;

/**
 * A call of one of the {@link HostFunctions}. To the planner it is like any SQL function between
 * tensor calls: those in its arguments are computed below it, and those around it above.
 */
public final class HostCall extends DeclaredCall {
  private static final long serialVersionUID = 1L;

  /**
   * {@code option} is the second parameter's default, or empty text if there is no such parameter.
   */
  private record Found(HostFunctions.HostFunction function, Object option) {}

  private transient @Nullable Found found;

  /** Catalyst copies a node through its public constructor. */
  public HostCall(CallSite site, Seq<Expression> arguments) {
    super(site, arguments);
  }

  @Override
  public @Nullable Object eval(InternalRow input) {
    Seq<Expression> arguments = children();
    Found known = find();
    Object value = arguments.head().eval(input);
    Object option = arguments.size() > 1 ? arguments.apply(1).eval(input) : known.option();
    if (value == null || option == null) {
      return null;
    }
    try {
      return known.function().apply(value, option);
    } catch (TensorException e) {
      if (isLenient()) {
        return null;
      }
      throw e.in(site().function());
    }
  }

  private Found find() {
    if (found == null) {
      List<Parameter<?>> parameters = declaration().parameters();
      found =
          new Found(
              HostFunctions.of(site().function(), children().head().dataType()),
              parameters.size() > 1
                  ? Objects.requireNonNull(parameters.get(1).defaultValue())
                  : "");
    }
    return found;
  }

  @Override
  HostCall at(CallSite site) {
    return new HostCall(site, children());
  }

  @Override
  protected Expression withChildren(Seq<Expression> children) {
    return new HostCall(site(), children);
  }
}
