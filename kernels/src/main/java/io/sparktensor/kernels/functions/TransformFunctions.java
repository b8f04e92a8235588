package io.sparktensor.kernels.functions;

import static io.sparktensor.kernels.functions.Parameters.T;

import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ops.Interpolation;
import io.sparktensor.kernels.ops.Operand;
import io.sparktensor.kernels.ops.Transforms;
import io.sparktensor.kernels.ops.WeakNumber;
import java.util.List;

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

  public static final List<Declaration> ALL =
      List.of(
          step("input", T).as(a -> Transforms.requireImage(a.get(T))),
          step("floats", T).as(a -> Transforms.requireFloats(a.get(T))),
          step("scale", T).as(a -> Transforms.scale(a.get(T))),
          step("resize", T, SIDE, LIMIT, METHOD, ANTIALIAS)
              .as(
                  a ->
                      Transforms.resize(
                          a.get(T), a.get(SIDE), a.get(LIMIT), a.get(METHOD), a.get(ANTIALIAS))),
          step("center_crop", T, Parameters.SHAPE)
              .as(a -> Transforms.centerCrop(a.get(T), a.get(Parameters.SHAPE).toLongs())),
          step("grey", T, CHOSEN).as(a -> Transforms.grey(a.get(T), a.get(CHOSEN))),
          step("round", T, LIKE).as(a -> Transforms.round(a.get(T), a.get(LIKE).dtype())));

  private TransformFunctions() {}

  private static Declaration.Builder step(String name, Parameter<?>... parameters) {
    return Declaration.function("transforms_" + name, parameters)
        .doc("A step of Python's sparktensor.transforms. It may change in any release.")
        .with(Declaration.Trait.INTERNAL);
  }
}
