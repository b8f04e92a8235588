package io.sparktensor.kernels.functions;

import io.sparktensor.kernels.ir.Node;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/**
 * A function as users meet it. Registration, help text and the reference all come from here.
 *
 * @param example a SQL expression
 * @param exampleResult what the example gives, cast to a string
 */
public record Declaration(
    String name,
    List<Parameter<?>> parameters,
    Result result,
    String doc,
    String example,
    String exampleResult,
    Set<Trait> traits,
    Implementation implementation) {

  /** What a planner must know of a function, beyond its signature. */
  public enum Trait {
    /** Only our own operators call it. */
    INTERNAL,
    /** Its result can be far larger than its arguments, and their shapes do not show that. */
    EXPANDS,
    /** Its second argument is a dtype, which SQL's decimals in its first are read as. */
    READS_DECIMALS,
    /** Given only bytes, a dtype and a shape, its result has those same bytes. */
    KEEPS_BYTES,
    /** It joins its array of tensors along a new axis, rather than one that they have. */
    STACKS
  }

  /** How the tensor that the operation computes is handed to the caller. */
  public enum Result {
    /** As it is. Only these calls can be arguments of other calls. */
    TENSOR,
    /** Its data alone. */
    BYTES,
    /**
     * As SQL arrays, nested as deep as its rank. The literals {@code type} and {@code ndim} say
     * how.
     */
    ARRAY,
    /** Its only element. The literal {@code type} says as what. */
    ITEM,
    /** As shortened text. */
    STRING,
    /** As a struct of two parts, {@code values} and {@code indices}. */
    TOP,
    /** As an array of its entries along axis 0. */
    UNSTACKED,
    /** As an array of tiles with their origins, from two parts. */
    TILES,
    /** As the coordinates of its true elements. */
    INDICES;

    /** Returns how many tensors the operation computes. */
    public int parts() {
      return this == TOP || this == TILES ? 2 : 1;
    }
  }

  public boolean has(Trait trait) {
    return traits.contains(trait);
  }

  /**
   * Tells whether a call gives a tensor that kernels compute, and so fuses with calls around it.
   */
  public boolean fuses() {
    return result == Result.TENSOR && implementation instanceof Implementation.Fused;
  }

  /** Returns the parameters as the reference shows them: {@code tensor_flip(t [, axes])}. */
  public String signature() {
    StringBuilder text = new StringBuilder(name).append('(');
    int open = 0;
    for (Parameter<?> parameter : parameters) {
      boolean first = parameter.equals(parameters.get(0));
      if (parameter.isOptional()) {
        text.append(first ? "[" : " [");
        open++;
      }
      text.append(first ? "" : ", ").append(parameter.name());
      Object value = parameter.defaultValue();
      if (value != null) {
        text.append('=').append(value instanceof String ? "'" + value + "'" : value);
      }
    }
    return text.append("]".repeat(open)).append(')').toString();
  }

  static Builder function(String name, Parameter<?>... parameters) {
    return new Builder(name, List.of(parameters));
  }

  /** Collects a declaration's parts in the order a reader wants them. */
  static final class Builder {
    private final String name;
    private final List<Parameter<?>> parameters;
    private Result result = Result.TENSOR;
    private final Set<Trait> traits = EnumSet.noneOf(Trait.class);
    private String doc = "";
    private String example = "";
    private String exampleResult = "";
    private final List<Implementation.Preparation> onGpu = new ArrayList<>();

    private Builder(String name, List<Parameter<?>> parameters) {
      this.name = name;
      this.parameters = parameters;
    }

    Builder giving(Result result) {
      this.result = result;
      return this;
    }

    Builder doc(String doc) {
      this.doc = doc;
      return this;
    }

    Builder example(String sql, String exampleResult) {
      this.example = sql;
      this.exampleResult = exampleResult;
      return this;
    }

    Builder with(Trait trait) {
      traits.add(trait);
      return this;
    }

    Builder preparing(Implementation.Preparation preparation) {
      onGpu.add(preparation);
      return this;
    }

    Declaration as(Function<Arguments, Node> operation) {
      return asParts(operation.andThen(List::of));
    }

    Declaration asParts(Function<Arguments, List<Node>> operation) {
      return as(new Implementation.Fused(operation, List.copyOf(onGpu)));
    }

    Declaration as(Implementation implementation) {
      return new Declaration(
          name, parameters, result, doc, example, exampleResult, traits, implementation);
    }
  }
}
