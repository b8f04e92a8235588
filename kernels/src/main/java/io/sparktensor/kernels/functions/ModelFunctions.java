package io.sparktensor.kernels.functions;

import static io.sparktensor.kernels.functions.Declaration.function;
import static io.sparktensor.kernels.functions.Parameters.DTYPE;
import static io.sparktensor.kernels.functions.Parameters.T;

import io.sparktensor.kernels.functions.Declaration.Trait;
import io.sparktensor.kernels.functions.Parameter.Kind;
import io.sparktensor.kernels.ops.Casts;
import java.util.List;

/** Functions that run models. */
public final class ModelFunctions {
  public static final String PREDICT = "tensor_predict";

  /** Gives a tensor the dtype that a model takes, if it is of the same kind. */
  public static final String CAST_INPUT = "model_input";

  static final List<Declaration> ALL =
      List.of(
          function(
                  PREDICT,
                  new Parameter<>("model", Kind.MODEL, model -> model),
                  new Parameter<>("input", Kind.NAMED_TENSORS, input -> input),
                  Parameters.text("output", name -> name).orAbsent())
              .doc(
                  "Runs an ONNX model with ONNX Runtime. model is a constant: a path on any Hadoop file system, or the file's bytes. input is one row's tensor, without the batch axis, or a struct of tensors named as the model's inputs. Gives the row's first output, or the one named. Floats are cast to the model's float dtype, and integers to its integer dtype. The example's model negates its input.")
              .example(
                  "tensor_to_string(tensor_predict(X'08083a230a0b0a017812017922034e65675a090a017812040a02080162090a017912040a0208014202100d', array(1.5, -2.0)))",
                  "float32[2] [-1.5, 2.0]")
              .with(Trait.EXPANDS)
              .as(Implementation.Model.ONNX),
          function(CAST_INPUT, T, DTYPE)
              .with(Trait.INTERNAL)
              .as(a -> Casts.withinKind(a.get(T), a.get(DTYPE), PREDICT)));

  private ModelFunctions() {}
}
