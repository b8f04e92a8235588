package io.sparktensor.gpu;

import static io.sparktensor.kernels.Expr.call;
import static io.sparktensor.kernels.Expr.column;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparktensor.gpu.batch.ArrowBatch;
import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.gpu.runtime.Devices;
import io.sparktensor.gpu.testing.TestDevices;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.Expr;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.Parameter;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Random;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.OutOfMemoryException;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.IntVector;
import org.apache.arrow.vector.VarBinaryVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.complex.ListVector;
import org.apache.arrow.vector.complex.StructVector;
import org.apache.arrow.vector.util.TransferPair;
import org.apache.arrow.vector.util.ValueVectorUtility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Vectors that are read in place, and results that are handed over. */
class EngineMemoryTest {
  private static final Expr FLIP = call("tensor_flip", column("t"));

  /** A vector of random elements, or a NULL if there are fewer than none. */
  private record Row(DType dtype, int length) {
    byte[] data() {
      byte[] data = new byte[length * dtype.bytes()];
      new Random(length).nextBytes(data);
      return data;
    }

    byte[] flipped() {
      byte[] data = data();
      byte[] flipped = new byte[data.length];
      for (int at = 0; at < data.length; at += dtype.bytes()) {
        System.arraycopy(data, at, flipped, data.length - at - dtype.bytes(), dtype.bytes());
      }
      return flipped;
    }
  }

  private static final Row NULL = new Row(DType.UINT8, -1);
  private static final Row LARGE = words(50_000);

  private static Row words(int length) {
    return new Row(DType.INT32, length);
  }

  private static Row bytes(int length) {
    return new Row(DType.UINT8, length);
  }

  @AfterEach
  void everySlabIsBack() {
    assertThat(Devices.leasedBytes()).isZero();
  }

  @ParameterizedTest
  @MethodSource(TestDevices.ALL)
  void everySliceOfEveryLayoutGivesTheSameRowsInEitherAllocator(String device) {
    Engine engine = engine(device);
    List<List<Row>> layouts =
        List.of(
            List.of(LARGE, LARGE, NULL, LARGE),
            List.of(NULL, words(3), words(0), NULL, words(41), NULL),
            List.of(bytes(4), words(1), bytes(3), words(3), bytes(12), words(3), LARGE));
    try (BufferAllocator own = engine.newAllocator();
        BufferAllocator ordinary = new RootAllocator()) {
      for (BufferAllocator allocator : List.of(own, ordinary)) {
        for (List<Row> rows : layouts) {
          try (StructVector whole = vector(rows, allocator)) {
            for (int from = 0; from < rows.size(); from++) {
              for (int to = from + 1; to <= rows.size(); to++) {
                TransferPair pair = whole.getTransferPair(allocator);
                pair.splitAndTransfer(from, to - from);
                try (StructVector slice = (StructVector) pair.getTo();
                    StructVector result = engine.run(FLIP, VectorSchemaRoot.of(slice), allocator)) {
                  assertFlipped(result, rows.subList(from, to));
                }
              }
            }
          }
        }
        try (StructVector none = vector(List.of(), allocator);
            StructVector result = engine.run(FLIP, VectorSchemaRoot.of(none), allocator)) {
          assertFlipped(result, List.of());
        }
      }
    }
  }

  @ParameterizedTest
  @MethodSource(TestDevices.ALL)
  void theBytesUnderANullRowAreSkipped(String device) {
    Engine engine = engine(device);
    try (BufferAllocator own = engine.newAllocator();
        StructVector input = vector(List.of(LARGE, words(5), words(5), words(5)), own)) {
      input.setNull(0);
      input.setNull(2);
      try (StructVector result = engine.run(FLIP, VectorSchemaRoot.of(input), own)) {
        assertFlipped(result, List.of(NULL, words(5), NULL, words(5)));
      }
    }
  }

  @ParameterizedTest
  @MethodSource(TestDevices.ALL)
  void onlyRowsThatTheDeviceCannotReadWhereTheyLieAreCopied(String device) {
    try (BufferAllocator own = engine(device).newAllocator();
        BufferAllocator child = own.newChildAllocator("child", 0, Long.MAX_VALUE);
        BufferAllocator ordinary = new RootAllocator()) {
      assertThat(isReadInPlace(device, List.of(LARGE, NULL, bytes(4), LARGE), child)).isTrue();
      assertThat(isReadInPlace(device, List.of(bytes(3), LARGE), child)).isFalse();
      assertThat(isReadInPlace(device, List.of(LARGE), ordinary))
          .isEqualTo(
              !device.equals(Devices.OPENCL_AS_GPU)
                  && engine(device).device().kind() != Device.Kind.GPU);
    }
  }

  @ParameterizedTest
  @MethodSource(TestDevices.ALL)
  void aResultIsTheSlabThatTheDeviceWroteAndOutlivesLaterRuns(String device) {
    Engine engine = engine(device);
    HostMemory memory = Devices.select(device).memory();
    try (BufferAllocator own = engine.newAllocator();
        StructVector input = vector(List.of(LARGE), own);
        StructVector other = vector(List.of(words(LARGE.length() + 1)), own)) {
      long nextSlab;
      try (ArrowBuf slab = memory.allocate(LARGE.data().length)) {
        nextSlab = slab.memoryAddress();
      }
      long before = own.getAllocatedMemory();
      try (StructVector result = engine.run(FLIP, VectorSchemaRoot.of(input), own)) {
        assertThat(result.getChild("data").getDataBufferAddress()).isEqualTo(nextSlab);
        assertThat(own.getAllocatedMemory() - before).isGreaterThan(LARGE.data().length);
        engine.run(FLIP, VectorSchemaRoot.of(other), own).close();
        assertFlipped(result, List.of(LARGE));
      }
      assertThat(own.getAllocatedMemory()).isEqualTo(before);
    }
  }

  @Test
  void aResultPastTheAllocatorsLimitIsRefusedAndReleased() {
    Engine engine = engine("jvm");
    try (BufferAllocator own = engine.newAllocator();
        BufferAllocator small = own.newChildAllocator("small", 0, 300_000);
        StructVector input = vector(List.of(LARGE, LARGE), own)) {
      assertThatThrownBy(() -> engine.run(FLIP, VectorSchemaRoot.of(input), small))
          .isInstanceOf(OutOfMemoryException.class)
          .hasMessageContaining("400000");
    }
  }

  @Test
  void closingTheAllocatorReportsALeak() {
    // A closed allocator releases nothing, so this must not be a device's memory.
    BufferAllocator leaking = new HostMemory().newAllocator();
    assertThat(leaking.buffer(1 << 16).capacity()).isEqualTo(1 << 16);
    assertThatThrownBy(leaking::close).isInstanceOf(IllegalStateException.class);
  }

  @Test
  void offsetsThatLeaveTheBufferOrRunBackAreRefused() {
    Engine engine = engine("jvm");
    try (BufferAllocator own = engine.newAllocator();
        StructVector input = vector(List.of(words(1), NULL, words(1)), own)) {
      ArrowBuf offsets = input.getChild("data").getOffsetBuffer();
      for (int start : new int[] {1 << 30, -4, 0}) {
        offsets.setInt(2L * Integer.BYTES, start);
        offsets.setInt(3L * Integer.BYTES, start + 4);
        assertThatThrownBy(() -> engine.run(FLIP, VectorSchemaRoot.of(input), own))
            .isInstanceOf(TensorException.class)
            .hasMessageContaining("row 2 of column t takes bytes " + start);
      }
    }
  }

  private static Engine engine(String device) {
    TestDevices.context(device);
    return Engine.on(device);
  }

  private static boolean isReadInPlace(String device, List<Row> rows, BufferAllocator allocator) {
    try (StructVector input = vector(rows, allocator);
        ArrowBatch batch =
            new ArrowBatch(VectorSchemaRoot.of(input), Devices.select(device).memory())) {
      batch.input("t", Parameter.Kind.TENSOR);
      return ((TensorColumn) batch.columns().get(0)).address(0)
          == input.getChild("data").getDataBufferAddress();
    }
  }

  private static StructVector vector(List<Row> rows, BufferAllocator allocator) {
    StructVector struct = (StructVector) Engine.tensorField("t").createVector(allocator);
    struct.allocateNew();
    ListVector shapes = (ListVector) struct.getChild("shape");
    for (int index = 0; index < rows.size(); index++) {
      Row row = rows.get(index);
      if (!row.equals(NULL)) {
        struct.setIndexDefined(index);
        ((VarCharVector) struct.getChild("dtype"))
            .setSafe(index, row.dtype().toString().getBytes(StandardCharsets.UTF_8));
        ((IntVector) shapes.getDataVector()).setSafe(shapes.startNewValue(index), row.length());
        shapes.endValue(index, 1);
        ((VarBinaryVector) struct.getChild("data")).setSafe(index, row.data());
      }
    }
    struct.setValueCount(rows.size());
    return struct;
  }

  private static void assertFlipped(StructVector result, List<Row> inputs) {
    ValueVectorUtility.validateFull(result);
    assertThat(result.getValueCount()).isEqualTo(inputs.size());
    for (int index = 0; index < inputs.size(); index++) {
      Row row = inputs.get(index);
      assertThat(result.isNull(index)).isEqualTo(row.equals(NULL));
      if (!row.equals(NULL)) {
        assertThat(result.getChild("dtype").getObject(index)).hasToString(row.dtype().toString());
        assertThat(result.getChild("shape").getObject(index)).isEqualTo(List.of(row.length()));
        assertThat(result.getChild("data").getObject(index)).isEqualTo(row.flipped());
      }
    }
  }
}
