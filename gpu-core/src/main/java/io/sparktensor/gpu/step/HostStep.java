package io.sparktensor.gpu.step;

import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.image.ImageEncoder;
import io.sparktensor.gpu.image.ImageFile;
import io.sparktensor.gpu.npy.NpyBytes;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.Arguments;
import io.sparktensor.kernels.functions.Catalog;
import io.sparktensor.kernels.functions.CodecFunctions;
import io.sparktensor.kernels.functions.Declaration;
import io.sparktensor.kernels.functions.ImageMode;
import io.sparktensor.kernels.functions.Implementation;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.ir.Rows;
import io.sparktensor.kernels.plan.Formula;
import io.sparktensor.kernels.plan.FormulaSet;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Decodes or encodes each row with plain Java.
 *
 * @param settings the function's arguments after its first
 * @param lenient whether a row that the codec refuses gives NULL
 */
public record HostStep(
    Implementation.Codec codec, int input, List<Formula> settings, boolean lenient, int output)
    implements Step {
  @Override
  public void accept(Visitor visitor) {
    visitor.visit(this);
  }

  @Override
  public IntStream reads() {
    return IntStream.concat(IntStream.of(input), FormulaSet.inputs(settings));
  }

  /** Tells whether its input is a tensor, and not the bytes of a file. */
  public boolean encodes() {
    return codec == Implementation.Codec.ENCODE_IMAGE || codec == Implementation.Codec.ENCODE_NPY;
  }

  /**
   * Returns a row's result, or null for NULL. {@code rows} has the columns that the settings may
   * read.
   */
  public @Nullable HeapTensor apply(TensorColumn tensors, Rows rows, int row) {
    return attempt(
        tensors,
        rows,
        row,
        (tensor, arguments) ->
            switch (codec) {
              case DECODE_IMAGE -> image(tensor, arguments).decode();
              case ENCODE_IMAGE ->
                  HeapTensor.ofBytes(
                      ImageEncoder.encode(
                          tensor,
                          arguments.get(CodecFunctions.FORMAT),
                          arguments.get(CodecFunctions.QUALITY)));
              case DECODE_NPY -> NpyBytes.decode(tensor.data());
              case ENCODE_NPY -> HeapTensor.ofBytes(NpyBytes.encode(tensor));
            });
  }

  /** Returns the image that {@link #apply} would decode for a row, if any. */
  public @Nullable ImageFile image(TensorColumn files, Rows rows, int row) {
    return codec == Implementation.Codec.DECODE_IMAGE
        ? attempt(files, rows, row, this::image)
        : null;
  }

  private ImageFile image(HeapTensor file, Arguments arguments) {
    ImageMode mode =
        settings.get(0) instanceof Formula.Absent ? null : arguments.get(CodecFunctions.MODE);
    return new ImageFile(file.data(), mode, Catalog.of(codec).name(), lenient);
  }

  private <T> @Nullable T attempt(
      TensorColumn tensors,
      Rows rows,
      int row,
      BiFunction<HeapTensor, Arguments, @Nullable T> work) {
    if (tensors.isNull(row) || settings.stream().anyMatch(setting -> setting.isNull(rows, row))) {
      return null;
    }
    Declaration function = Catalog.of(codec);
    List<@Nullable Object> values = new ArrayList<>(Collections.singleton(null));
    settings.forEach(setting -> values.add(setting.setting(rows, row)));
    try {
      return work.apply(tensors.copy(row, "the argument"), new Arguments(function, values, false));
    } catch (TensorException e) {
      if (lenient) {
        return null;
      }
      throw e.in(function.name());
    }
  }
}
