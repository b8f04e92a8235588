package io.sparktensor.gpu.step;

import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.image.ImageEncoder;
import io.sparktensor.gpu.image.Images;
import io.sparktensor.gpu.npy.NpyBytes;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.Catalog;
import io.sparktensor.kernels.functions.ImageEncoding;
import io.sparktensor.kernels.functions.ImageMode;
import io.sparktensor.kernels.functions.Implementation;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.ir.Rows;
import io.sparktensor.kernels.plan.Formula;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Decodes or encodes each row with plain Java.
 *
 * @param option the function's second argument
 * @param lenient whether a row that the codec refuses gives NULL
 */
public record HostStep(
    Implementation.Codec codec, int input, Formula option, boolean lenient, int output)
    implements Step {
  @Override
  public IntStream reads() {
    return IntStream.of(input, option.ordinal()).filter(value -> value >= 0);
  }

  /**
   * Returns a row's result, or null for NULL. {@code options} has the column that {@link #option}
   * may read.
   */
  public @Nullable HeapTensor apply(TensorColumn tensors, Rows options, int row) {
    int column = option.ordinal();
    if (tensors.isNull(row)
        || option instanceof Formula.Null
        || (column >= 0 && options.isNull(column, row))) {
      return null;
    }
    Object literal = option instanceof Formula.ValueLiteral given ? given.value() : null;
    try {
      return apply(
          tensors.copy(row, "the argument"),
          Objects.toString(column < 0 ? literal : options.value(column, row), null));
    } catch (TensorException e) {
      if (lenient) {
        return null;
      }
      throw e.in(function());
    }
  }

  private HeapTensor apply(HeapTensor tensor, @Nullable String text) {
    return switch (codec) {
      case DECODE_IMAGE ->
          text == null
              ? Images.decodeInDefaultMode(tensor.data(), this::function)
              : Images.decode(tensor.data(), ImageMode.of(text));
      case ENCODE_IMAGE ->
          HeapTensor.ofBytes(
              ImageEncoder.encode(
                  tensor, text == null ? ImageEncoding.PNG : ImageEncoding.of(text)));
      case DECODE_NPY -> NpyBytes.decode(tensor.data());
      case ENCODE_NPY -> HeapTensor.ofBytes(NpyBytes.encode(tensor));
    };
  }

  private String function() {
    return Catalog.of(codec).name();
  }
}
