package io.sparktensor.gpu;

import static io.sparktensor.kernels.Expr.call;
import static io.sparktensor.kernels.Expr.column;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparktensor.gpu.runtime.Devices;
import io.sparktensor.gpu.testing.TestDevices;
import io.sparktensor.kernels.Expr;
import io.sparktensor.kernels.TensorException;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.IntVector;
import org.apache.arrow.vector.VarBinaryVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.complex.StructVector;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class EngineTest {
  private static final Expr BYTES = call("tensor_from_bytes", column("bytes"), "uint8", List.of(2));

  /** Closing it is the leak check. */
  private final BufferAllocator allocator = new RootAllocator();

  private final VarBinaryVector bytes = new VarBinaryVector("bytes", allocator);
  private final IntVector scale = new IntVector("scale", allocator);
  private VectorSchemaRoot inputs;

  @BeforeEach
  void fill() {
    bytes.setSafe(0, new byte[] {1, 2});
    bytes.setSafe(2, new byte[] {3, 4});
    IntStream.range(0, 3).forEach(row -> scale.setSafe(row, 10 + row));
    inputs = VectorSchemaRoot.of(bytes, scale);
    inputs.setRowCount(3);
  }

  @AfterEach
  void close() {
    inputs.close();
    allocator.close();
    assertThat(Devices.leasedBytes()).isZero();
  }

  @ParameterizedTest
  @MethodSource(TestDevices.ALL)
  void runsOnArrowVectorsAndReadsItsOwnResults(String device) {
    TestDevices.context(device);
    Engine engine = Engine.on(device);
    try (StructVector scaled =
            engine.run(call("tensor_mul", BYTES, column("scale")), inputs, allocator);
        StructVector flipped =
            engine.run(
                call("tensor_flip", column("result")).with("axes", 0),
                VectorSchemaRoot.of(scaled),
                allocator)) {
      assertThat(flipped.getField()).isEqualTo(Engine.tensorField("result"));
      assertThat(flipped.getChild("dtype").getObject(2)).hasToString("uint8");
      assertThat(flipped.getChild("shape").getObject(2)).isEqualTo(List.of(2));
      assertThat(flipped.getChild("data").getObject(0)).isEqualTo(new byte[] {20, 10});
      assertThat(flipped.isNull(1)).isTrue();
      assertThat(flipped.getChild("data").getObject(2)).isEqualTo(new byte[] {48, 36});
    }
  }

  @Test
  void readsCellsWhoseOffsetsStartAboveZero() {
    bytes.setSafe(0, new byte[] {1, 2});
    bytes.getOffsetBuffer().setInt(0, 1);
    inputs.setRowCount(1);
    try (StructVector last =
        Engine.on("jvm")
            .run(call("tensor_from_bytes", column("bytes"), "uint8", 1), inputs, allocator)) {
      assertThat(last.getChild("data").getObject(0)).isEqualTo(new byte[] {2});
    }
  }

  @Test
  void readsRowsThreeToFiveOfTenFromTheirParentsBuffers() {
    IntStream.range(0, 10).forEach(row -> bytes.setSafe(row, new byte[] {(byte) row, 100}));
    try (VarBinaryVector slice = new VarBinaryVector("bytes", allocator)) {
      // Arrow's own slices move the offsets to zero, unlike those that come from C or Python.
      slice.loadFieldBuffers(
          new ArrowFieldNode(3, 0),
          List.of(
              allocator.getEmpty(),
              bytes.getOffsetBuffer().slice(3L * Integer.BYTES, 4L * Integer.BYTES),
              bytes.getDataBuffer()));
      try (StructVector flipped =
          Engine.on("jvm").run(call("tensor_flip", BYTES), VectorSchemaRoot.of(slice), allocator)) {
        assertThat(IntStream.range(0, 3).mapToObj(flipped.getChild("data")::getObject))
            .containsExactly(new byte[] {100, 3}, new byte[] {100, 4}, new byte[] {100, 5});
      }
    }
  }

  @Test
  void joinsAListOfExpressions() {
    Expr joined = call("tensor_concat", List.of(BYTES, call("tensor_flip", BYTES)));
    try (StructVector result = Engine.on("jvm").run(joined, inputs, allocator)) {
      assertThat(result.getChild("data").getObject(2)).isEqualTo(new byte[] {3, 4, 4, 3});
      assertThat(result.isNull(1)).isTrue();
    }
  }

  @Test
  void errorsNameTheFunctionAndTheValue() {
    Map.of(
            call("tensor_concat", BYTES),
            "tensor_concat: tensors must be a List of expressions",
            call("tensor_sum", BYTES, 3),
            "tensor_sum: axis 3 is out of range for shape [2]",
            call("tensor_sum", BYTES).with("axis", 0),
            "tensor_sum: [axis] is given twice, or is not in",
            call("tensor_add", BYTES),
            "tensor_add: b is missing",
            call("tensor_add", BYTES, List.of(1, 256)),
            "tensor_add: the integer 256 is out of range for uint8",
            call("tensor_flip", column("nope")),
            "tensor_flip: there is no column 'nope'")
        .forEach(
            (expr, message) ->
                assertThatThrownBy(() -> Engine.on("jvm").run(expr, inputs, allocator))
                    .isInstanceOf(TensorException.class)
                    .hasMessageStartingWith(message));
  }

  @Test
  @Timeout(20)
  void aStepThatIsReadTwiceIsCompiledOnce() {
    Expr chain = BYTES;
    for (int step = 0; step < 40; step++) {
      chain = call("tensor_maximum", chain, chain);
    }
    try (StructVector result = Engine.on("jvm").run(chain, inputs, allocator)) {
      assertThat(result.getChild("data").getObject(2)).isEqualTo(new byte[] {3, 4});
    }
  }

  @Test
  void aComputedSettingIsRefused() {
    Expr decode = call("tensor_decode_image", column("bytes"), call("tensor_neg", BYTES));
    assertThatThrownBy(() -> Engine.on("jvm").run(call("try_tensor", decode), inputs, allocator))
        .hasMessageStartingWith("tensor_decode_image: a setting must be a value or a column");
  }

  @Test
  void anUnknownDeviceIsRefused() {
    assertThatThrownBy(() -> Engine.on("abacus"))
        .isInstanceOf(TensorException.class)
        .hasMessageContaining("'abacus'");
  }

  private static List<Object> cells(FieldVector tensors) {
    return IntStream.range(0, 3)
        .mapToObj(
            row ->
                tensors.isNull(row)
                    ? "NULL"
                    : (Object)
                        HexFormat.of()
                            .formatHex(
                                (byte[]) ((StructVector) tensors).getChild("data").getObject(row)))
        .toList();
  }

  @ParameterizedTest
  @MethodSource(TestDevices.ALL)
  void givesTheValuesAndIndicesOfATopK(String device) {
    TestDevices.context(device);
    try (StructVector top =
        Engine.on(device).run(call("tensor_topk", BYTES, 1), inputs, allocator)) {
      assertThat(top.isNull(1)).isTrue();
      assertThat(cells(top.getChild("values"))).containsExactly("02", "NULL", "04");
      assertThat(cells(top.getChild("indices")))
          .containsExactly("0100000000000000", "NULL", "0100000000000000");
    }
  }

  @ParameterizedTest
  @MethodSource(TestDevices.ALL)
  void decodesAndGivesNullForABadFileUnderTryTensor(String device) {
    TestDevices.context(device);
    bytes.reset();
    bytes.setSafe(0, "P5 2 1 255 ab".getBytes(StandardCharsets.US_ASCII));
    bytes.setSafe(1, new byte[] {0});
    bytes.setSafe(2, "P5 3 1 255 abc".getBytes(StandardCharsets.US_ASCII));
    inputs.setRowCount(3);
    Expr image = call("tensor_decode_image", column("bytes"), "L");
    Engine engine = Engine.on(device);

    for (Expr flipped :
        List.of(
            call("try_tensor", call("tensor_flip", image)),
            call("tensor_flip", call("try_tensor", image)))) {
      try (StructVector result = engine.run(flipped, inputs, allocator)) {
        assertThat(cells(result)).containsExactly("6261", "NULL", "636261");
      }
    }
    assertThatThrownBy(() -> engine.run(image, inputs, allocator))
        .hasMessageStartingWith("tensor_decode_image: not a");
    // Only the inner call is lenient.
    assertThatThrownBy(
            () ->
                engine.run(
                    call("tensor_reshape", call("try_tensor", image), List.of(2)),
                    inputs,
                    allocator))
        .hasMessageStartingWith("tensor_reshape: ");
  }
}
