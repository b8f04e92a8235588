package io.sparktensor.kernels.functions;

import io.sparktensor.kernels.TensorException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** Every function. */
public final class Catalog {
  private static final Map<String, Declaration> BY_NAME = new LinkedHashMap<>();

  private static final Map<Implementation, Declaration> BY_IMPLEMENTATION = new HashMap<>();

  static {
    Stream.of(
            ConversionFunctions.ALL,
            CreationFunctions.ALL,
            ReductionFunctions.ALL,
            AggregateFunctions.ALL,
            AggregateFunctions.PARTIALS,
            PaddingFunctions.ALL,
            MovementFunctions.ALL,
            ShapeFunctions.ALL,
            ResizeFunctions.ALL,
            FilterFunctions.ALL,
            ColourFunctions.ALL,
            TransformFunctions.ALL,
            SpectrumFunctions.ALL,
            ArithmeticFunctions.ALL,
            ElementwiseFunctions.ALL,
            StatisticFunctions.ALL,
            SortFunctions.ALL,
            VectorFunctions.ALL,
            CodecFunctions.ALL,
            ModelFunctions.ALL,
            RowFunctions.ALL)
        .flatMap(List::stream)
        .forEach(declaration -> BY_NAME.put(declaration.name(), declaration));
    BY_NAME
        .values()
        .forEach(function -> BY_IMPLEMENTATION.putIfAbsent(function.implementation(), function));
  }

  private Catalog() {}

  /** Returns the functions that users can call. */
  public static List<Declaration> all() {
    return BY_NAME.values().stream()
        .filter(function -> !function.has(Declaration.Trait.INTERNAL))
        .toList();
  }

  /** Returns the function that is computed in this way. */
  public static Declaration of(Implementation implementation) {
    return Objects.requireNonNull(BY_IMPLEMENTATION.get(implementation));
  }

  public static Declaration get(String name) {
    Declaration declaration = BY_NAME.get(name);
    if (declaration == null) {
      throw new TensorException("unknown function '" + name + "'");
    }
    return declaration;
  }
}
