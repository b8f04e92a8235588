package io.sparktensor.gpu.model;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.TensorType;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a model takes and gives. The first axis of each tensor is the batch. */
public record ModelSignature(List<Port> inputs, List<Port> outputs) {
  /**
   * An input or an output.
   *
   * @param dtype null for what is no tensor of ours, such as text or a map
   * @param axes null if the model does not state its rank
   */
  public record Port(String name, @Nullable DType dtype, @Nullable List<Axis> axes) {
    @Override
    public String toString() {
      return dtype == null
          ? name + ": not a tensor of numbers"
          : "%s: %s %s".formatted(name, dtype, axes == null ? "of any shape" : axes);
    }

    /** Tells whether a row, which lacks the batch axis, suits this input. */
    boolean takes(TensorType row) {
      if (row.dtype() != dtype || axes == null) {
        return row.dtype() == dtype;
      }
      return axes.size() == row.shape().rank() + 1
          && IntStream.range(1, axes.size())
              .allMatch(
                  axis ->
                      axes.get(axis).length() == 0
                          || axes.get(axis).length() == row.shape().length(axis - 1));
    }
  }

  /** An axis of a fixed {@code length}, or of any if that is 0. */
  public record Axis(long length, String name) {
    @Override
    public String toString() {
      return length > 0 ? Long.toString(length) : name;
    }
  }

  /** Returns the number of rows that each batch must have, or 0 if any will do. */
  public int fixedBatch() {
    return (int)
        inputs.stream()
            .map(Port::axes)
            .filter(axes -> axes != null && !axes.isEmpty())
            .mapToLong(axes -> Math.min(axes.get(0).length(), Integer.MAX_VALUE))
            .max()
            .orElse(0);
  }

  /** Returns the inputs and outputs, a line for each. */
  public String describe() {
    return Stream.concat(
            inputs.stream().map(port -> "input  " + port),
            outputs.stream().map(port -> "output " + port))
        .collect(Collectors.joining("\n"));
  }

  @Override
  public String toString() {
    return "takes %s, and gives %s".formatted(joined(inputs), joined(outputs));
  }

  private static String joined(List<Port> ports) {
    return ports.stream().map(port -> "(" + port + ")").collect(Collectors.joining(", "));
  }
}
