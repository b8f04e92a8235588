package io.sparktensor.kernels.functions;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ops.Axes;
import io.sparktensor.kernels.ops.Operand;
import io.sparktensor.kernels.ops.WeakNumber;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One call's arguments, as its operation reads them. */
public final class Arguments {
  private final Declaration declaration;
  private final List<@Nullable Object> values;
  private final boolean forGpu;

  /**
   * Takes an {@link Operand} or a setting's value for each parameter, and null for one left out.
   * What was {@linkplain #prepared prepared} from each may follow.
   */
  public Arguments(Declaration declaration, List<@Nullable Object> values, boolean forGpu) {
    this.forGpu = forGpu;
    this.declaration = declaration;
    this.values = values;
  }

  public <T> T get(Parameter<T> parameter) {
    return Objects.requireNonNull(find(parameter), parameter.name());
  }

  /** Returns null for an argument that was left out and has no default. */
  <T> @Nullable T find(Parameter<T> parameter) {
    Object value = values.get(declaration.parameters().indexOf(parameter));
    if (value == null) {
      value = parameter.defaultValue();
      if (value instanceof Long number && !parameter.kind().isSetting()) {
        value = WeakNumber.literal(declaration.name(), DType.INT32, number);
      }
    }
    return value == null ? null : parameter.read(value);
  }

  /** Returns the parts that a {@link Implementation.Preparation} made of an argument, if any. */
  List<Node> prepared(Parameter<?> parameter) {
    int at = declaration.parameters().size() + declaration.parameters().indexOf(parameter);
    return at < values.size() && values.get(at) instanceof List<?> parts
        ? parts.stream().map(part -> ((Operand) part).tensor()).toList()
        : List.of();
  }

  /** Tells whether a GPU will run the primitives. The result's type must not depend on it. */
  boolean forGpu() {
    return forGpu;
  }

  Axes axes(Parameter<Axes> parameter) {
    return Objects.requireNonNullElse(find(parameter), Axes.DEFAULT);
  }
}
