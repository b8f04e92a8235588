package io.sparktensor.kernels.functions;

import static io.sparktensor.kernels.functions.Parameters.T;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ops.Interpolation;
import io.sparktensor.kernels.ops.Operand;
import io.sparktensor.kernels.ops.Transforms;
import io.sparktensor.kernels.ops.WeakNumber;
import java.util.List;
import java.util.function.Function;

/**
 * What {@code sparktensor.transforms} needs of a row's shape or dtype. Reading those in SQL would
 * split its pipeline into several operators. These have names in SQL, so that Spark Connect can
 * carry them, but are not public.
 */
public final class TransformFunctions {
  private static final Parameter<Long> SIDE = Parameters.integer("size", 1, Shape.MAX_ELEMENTS);
  private static final Parameter<Long> LIMIT =
      Parameters.integer("max_size", 1, Shape.MAX_ELEMENTS);
  private static final Parameter<Interpolation> METHOD =
      Parameters.choice("method", Interpolation.class);
  private static final Parameter<Boolean> ANTIALIAS = Parameters.flag("antialias", true);
  private static final Parameter<WeakNumber> CHOSEN =
      Parameters.number("chosen", Parameter.Kind.NUMBER, any -> {});
  private static final Parameter<Operand> LIKE = Parameters.operand("like");
  private static final Parameter<Operand> MEAN = Parameters.operand("mean");
  private static final Parameter<Operand> STD = Parameters.operand("std");

  public static final List<Declaration> ALL =
      List.of(
          step("pipeline", "sparktensor.transforms", a -> Transforms.requireImage(a.get(T)), T),
          step(
              "normalize",
              "Normalize",
              a -> Transforms.normalize(a.get(T), a.get(MEAN), a.get(STD)),
              T,
              MEAN,
              STD),
          step("scale", "ToTensor", a -> Transforms.scale(a.get(T)), T),
          step(
              "resize",
              "Resize",
              a ->
                  Transforms.resize(
                      a.get(T), a.get(SIDE), a.get(LIMIT), a.get(METHOD), a.get(ANTIALIAS)),
              T,
              SIDE,
              LIMIT,
              METHOD,
              ANTIALIAS),
          step(
              "center_crop",
              "CenterCrop",
              a -> Transforms.centerCrop(a.get(T), a.get(Parameters.SHAPE).toLongs()),
              T,
              Parameters.SHAPE),
          step("grey", "RandomGrayscale", a -> Transforms.grey(a.get(T), a.get(CHOSEN)), T, CHOSEN),
          step(
              "round",
              "GaussianBlur",
              a -> Transforms.round(a.get(T), a.get(LIKE).dtype()),
              T,
              LIKE));

  private TransformFunctions() {}

  /** Its errors name {@code transform}, which is what the user wrote. */
  private static Declaration step(
      String name,
      String transform,
      Function<Arguments, Node> operation,
      Parameter<?>... parameters) {
    return Declaration.function("transforms_" + name, parameters)
        .doc("A step of Python's sparktensor.transforms. It may change in any release.")
        .with(Declaration.Trait.INTERNAL)
        .as(
            arguments -> {
              try {
                return operation.apply(arguments);
              } catch (TensorException e) {
                throw e.in(transform);
              }
            });
  }
}
