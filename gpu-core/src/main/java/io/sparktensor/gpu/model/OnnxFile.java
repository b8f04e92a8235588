package io.sparktensor.gpu.model;

import io.sparktensor.gpu.model.ModelSignature.Axis;
import io.sparktensor.gpu.model.ModelSignature.Port;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * What must be known of an ONNX file before the runtime opens it: its signature, and the files and
 * dtypes of its weights, which the runtime does not tell. Field numbers are those of {@code
 * onnx.proto}.
 */
final class OnnxFile {
  private static final int MAX_DEPTH = 32;

  /** By the numbers of {@code TensorProto.DataType}. */
  private static final Map<Long, DType> DTYPES =
      Map.ofEntries(
          Map.entry(1L, DType.FLOAT32),
          Map.entry(2L, DType.UINT8),
          Map.entry(3L, DType.INT8),
          Map.entry(4L, DType.UINT16),
          Map.entry(5L, DType.INT16),
          Map.entry(6L, DType.INT32),
          Map.entry(7L, DType.INT64),
          Map.entry(9L, DType.BOOL),
          Map.entry(10L, DType.FLOAT16),
          Map.entry(11L, DType.FLOAT64),
          Map.entry(12L, DType.UINT32),
          Map.entry(13L, DType.UINT64),
          Map.entry(16L, DType.BFLOAT16));

  /**
   * Dynamic quantisation takes its scale from the whole batch, and a random draw depends on a row's
   * place in it.
   */
  private static final Pattern MIXES_ROWS =
      Pattern.compile("DynamicQuantize.*|Random.*|Bernoulli|Multinomial");

  private static final int MODEL_GRAPH = 7;
  private static final int MODEL_FUNCTION = 25;
  private static final int FUNCTION_NODE = 7;
  private static final int NODE_OPERATOR = 4;
  private static final int GRAPH_NODE = 1;
  private static final int GRAPH_INITIALIZER = 5;
  private static final int GRAPH_INPUT = 11;
  private static final int GRAPH_OUTPUT = 12;
  private static final int NODE_ATTRIBUTE = 5;
  private static final int ATTRIBUTE_TENSOR = 5;
  private static final int ATTRIBUTE_GRAPH = 6;
  private static final int TENSOR_DIMS = 1;
  private static final int TENSOR_DATA_TYPE = 2;
  private static final int TENSOR_NAME = 8;
  private static final int TENSOR_EXTERNAL_DATA = 13;

  final ModelSignature signature;
  final Set<String> weightFiles = new TreeSet<>();

  /** Of the weights with two axes or more, which are what products and convolutions take. */
  final Set<DType> matrixDtypes = new HashSet<>();

  /** Whether it has an operator whose result for one row depends on the others. */
  boolean mixesRows;

  private OnnxFile(Protobuf model) {
    Protobuf graph = model.message(MODEL_GRAPH);
    // Older files list their weights among the inputs.
    Set<String> weights =
        graph.messages(GRAPH_INITIALIZER).stream()
            .map(tensor -> tensor.text(TENSOR_NAME))
            .collect(Collectors.toSet());
    signature =
        new ModelSignature(
            graph.messages(GRAPH_INPUT).stream()
                .map(OnnxFile::port)
                .filter(input -> !weights.contains(input.name()))
                .toList(),
            graph.messages(GRAPH_OUTPUT).stream().map(OnnxFile::port).toList());
    if (signature.inputs().isEmpty() || signature.outputs().isEmpty()) {
      throw notOnnx("it has no graph with an input and an output");
    }
    readGraph(graph, 0);
    model
        .messages(MODEL_FUNCTION)
        .forEach(function -> readNodes(function.messages(FUNCTION_NODE), 0));
  }

  static OnnxFile read(Path file) throws IOException {
    if (Files.isDirectory(file)) {
      throw notOnnx("it is a folder");
    }
    try (FileChannel channel = FileChannel.open(file)) {
      if (channel.size() > Integer.MAX_VALUE) {
        throw notOnnx("it is larger than 2 GiB");
      }
      return new OnnxFile(
          new Protobuf(channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size())));
    } catch (BufferUnderflowException e) {
      throw notOnnx("it is of another format, or cut short");
    }
  }

  private static TensorException notOnnx(String cause) {
    return new TensorException("not an ONNX model: " + cause);
  }

  /**
   * A value has a name (1) and a type (2), whose tensor (1) has a dtype (1) and a shape (2) of axes
   * (1).
   */
  private static Port port(Protobuf value) {
    Protobuf tensor = value.message(2).message(1);
    List<Axis> axes =
        tensor.messages(2).isEmpty()
            ? null
            : tensor.message(2).messages(1).stream()
                .map(
                    axis ->
                        new Axis(
                            Math.max(axis.number(1), 0),
                            axis.text(2).isEmpty() ? "?" : axis.text(2)))
                .toList();
    return new Port(value.text(1), DTYPES.get(tensor.number(1)), axes);
  }

  private void readGraph(Protobuf graph, int depth) {
    if (depth > MAX_DEPTH) {
      throw new TensorException("its graphs are nested more than " + MAX_DEPTH + " deep");
    }
    graph.messages(GRAPH_INITIALIZER).forEach(this::addWeights);
    readNodes(graph.messages(GRAPH_NODE), depth);
  }

  private void readNodes(List<Protobuf> nodes, int depth) {
    for (Protobuf node : nodes) {
      mixesRows |= MIXES_ROWS.matcher(node.text(NODE_OPERATOR)).matches();
      for (Protobuf attribute : node.messages(NODE_ATTRIBUTE)) {
        attribute.messages(ATTRIBUTE_TENSOR).forEach(this::addWeights);
        attribute.messages(ATTRIBUTE_GRAPH).forEach(inner -> readGraph(inner, depth + 1));
      }
    }
  }

  private void addWeights(Protobuf tensor) {
    DType dtype = DTYPES.get(tensor.number(TENSOR_DATA_TYPE));
    if (dtype != null && tensor.count(TENSOR_DIMS) > 1) {
      matrixDtypes.add(dtype);
    }
    for (Protobuf entry : tensor.messages(TENSOR_EXTERNAL_DATA)) {
      if (entry.text(1).equals("location")) {
        String location = entry.text(2);
        if (location.matches("(?s)|/.*|.*[:\\\\\\x00].*")
            || List.of(location.split("/", -1)).contains("..")) {
          throw new TensorException(
              "its weights must lie in its own folder, but it names '" + location + "'");
        }
        weightFiles.add(location);
      }
    }
  }
}
