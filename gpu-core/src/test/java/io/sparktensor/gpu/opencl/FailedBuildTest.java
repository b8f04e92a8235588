package io.sparktensor.gpu.opencl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparktensor.gpu.Device;
import io.sparktensor.gpu.backend.Limits;
import io.sparktensor.gpu.batch.Batch;
import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.runtime.Context;
import io.sparktensor.gpu.runtime.Devices;
import io.sparktensor.gpu.runtime.Evaluator;
import io.sparktensor.gpu.runtime.Metric;
import io.sparktensor.gpu.runtime.Metrics;
import io.sparktensor.gpu.runtime.Options;
import io.sparktensor.gpu.runtime.Pipeline;
import io.sparktensor.gpu.testing.Cell;
import io.sparktensor.gpu.testing.Jpegs;
import io.sparktensor.gpu.testing.Runs;
import io.sparktensor.gpu.testing.TestDevices;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.Expr;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.plan.Formula;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntPredicate;
import java.util.function.Supplier;
import java.util.logging.Logger;
import java.util.stream.Stream;
import org.jocl.CL;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A GPU whose compiler refuses some programs. */
class FailedBuildTest {
  /** Enough for a batch of one row to be worth the trip. */
  private static final int LENGTH = 1_000_000;

  private static final List<Formula> NORM =
      List.of(Runs.formula(Expr.call("tensor_l1_norm", Runs.T)));

  private final AtomicInteger builds = new AtomicInteger();
  private final List<Device.Kind> ranOn = new ArrayList<>();
  private final Metrics metrics =
      new Metrics() {
        @Override
        public void add(Metric metric, long amount) {}

        @Override
        public void ranOn(Device device) {
          ranOn.add(device.kind());
        }
      };
  private OpenClBackend backend;
  private Context named;
  private Context auto;

  @BeforeEach
  void open() {
    TestDevices.context("opencl");
    backend = new OpenClBackend(Workload.device(Devices.found()), true, Limits.DEFAULT);
    named = Workload.context(backend);
    auto = new Context(named, Devices.select("jvm"));
  }

  @AfterEach
  void nothingIsLeaked() {
    Driver.interceptor = Driver.DIRECT;
    if (backend != null) {
      assertThat(backend.leasedDeviceBytes() + named.memory().allocatedBytes()).isZero();
      backend.close();
    }
  }

  /** Builds are counted from 1. */
  private void refuse(IntPredicate build, int status) {
    Driver.interceptor =
        (name, site, real) -> {
          if (!name.equals("clBuildProgram") || !build.test(builds.incrementAndGet())) {
            return real.getAsInt();
          }
          if (status == CL.CL_BUILD_PROGRAM_FAILURE || status == CL.CL_INVALID_BINARY) {
            // Only a real build leaves a log.
            assertThat(real.getAsInt()).isZero();
          }
          return status;
        };
  }

  private static Batch ones(Context context, DType dtype) {
    return Runs.batch(context, List.of(Cell.of(dtype, Shape.of(LENGTH), i -> 1)));
  }

  /** Streams a batch of each dtype, as one task. */
  private void stream(Context context, Options options, DType... dtypes) {
    Iterator<DType> remaining = List.of(dtypes).iterator();
    Supplier<Batch> batches = () -> remaining.hasNext() ? ones(context, remaining.next()) : null;
    try (Pipeline<Batch> pipeline =
        new Pipeline<>(new Evaluator(context, NORM, options, metrics), batches)) {
      for (DType dtype : dtypes) {
        Cell norm = Cell.read(pipeline.next().outputs().get(0), 0);
        assertThat(norm.get(0)).as("%s", dtype).isEqualTo(LENGTH);
      }
    }
  }

  @Test
  void autoLeavesOnlyTheKernelsThatDoNotBuildToTheJvmAndWarnsOnce() {
    refuse(build -> build != 2, CL.CL_BUILD_PROGRAM_FAILURE);
    List<String> warnings = new ArrayList<>();
    Logger log = Logger.getLogger("io.sparktensor.gpu.runtime.ProgramCache");
    log.setFilter(record -> !warnings.add(record.getMessage()));
    try {
      stream(auto, Options.DEFAULT, DType.INT8, DType.UINT8, DType.INT8, DType.INT16);
      stream(auto, Options.DEFAULT, DType.UINT8, DType.INT16, DType.UINT8);
    } finally {
      log.setFilter(null);
    }
    Device.Kind jvm = Device.Kind.JVM;
    Device.Kind gpu = Device.Kind.GPU;
    assertThat(ranOn).containsExactly(jvm, gpu, jvm, jvm, gpu, jvm, gpu);
    assertThat(builds).hasValue(3);
    assertThat(warnings)
        .singleElement()
        .asString()
        .contains("the device could not build a kernel", "JVM", "CL_BUILD_PROGRAM_FAILURE");
  }

  @ParameterizedTest
  @ValueSource(
      ints = {CL.CL_COMPILER_NOT_AVAILABLE, CL.CL_INVALID_BUILD_OPTIONS, CL.CL_INVALID_BINARY})
  void otherRefusalsOfTheCompilerCountAlike(int status) {
    refuse(build -> true, status);
    try (Batch batch = ones(auto, DType.UINT8);
        TensorColumn norm =
            new Evaluator(auto, NORM, Options.DEFAULT, metrics).evaluate(batch).get(0)) {
      assertThat(Cell.read(norm, 0).get(0)).isEqualTo(LENGTH);
    }
    assertThat(ranOn).containsExactly(Device.Kind.JVM);
    assertThat(builds).hasValue(1);
  }

  @Test
  void packedJpegsFollowTheirKernelsToTheJvm() {
    refuse(build -> true, CL.CL_BUILD_PROGRAM_FAILURE);
    byte[] sound = Jpegs.of(40, 30, Jpegs.Sampling.QUARTER, 0, 85, 60);
    byte[] cut = ByteBuffer.allocate(802).put(sound, 0, 800).putShort((short) 0xffd9).array();
    List<Cell> files = Stream.of(sound, cut, null, sound).map(Jpegs::cell).toList();
    List<Expr> decode = List.of(Expr.call("try_tensor", Expr.call("tensor_decode_image", Runs.T)));
    assertThat(Runs.run(auto, Options.DEFAULT, decode, files))
        .isEqualTo(Runs.run(Devices.select("jvm"), Options.DEFAULT, decode, files));
    assertThat(builds).hasValue(1);
  }

  @Test
  void theGeneralProgramStandsInForASpecializedOne() {
    refuse(build -> build == 1, CL.CL_BUILD_PROGRAM_FAILURE);
    stream(auto, Runs.SPECIALIZED, DType.UINT8, DType.UINT8);
    assertThat(ranOn).containsExactly(Device.Kind.GPU, Device.Kind.GPU);
    assertThat(builds).hasValue(2);
  }

  @Test
  void aNamedDeviceFailsAtOnceAndItsNextTaskTriesAgain() {
    refuse(build -> build <= 2, CL.CL_BUILD_PROGRAM_FAILURE);
    stream(auto, Options.DEFAULT, DType.UINT8);
    assertThatThrownBy(() -> stream(named, Options.DEFAULT, DType.UINT8))
        .hasMessageStartingWith(
            "spark.tensor.device: the device could not build a kernel; set auto")
        .hasMessageContaining("CL_BUILD_PROGRAM_FAILURE")
        .hasStackTraceContaining("__kernel");
    stream(named, Options.DEFAULT, DType.UINT8);
    assertThat(ranOn).containsExactly(Device.Kind.JVM, Device.Kind.GPU);
  }
}
