package io.sparktensor.gpu.opencl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparktensor.gpu.backend.DeviceException;
import io.sparktensor.gpu.backend.Job;
import io.sparktensor.gpu.backend.Limits;
import io.sparktensor.gpu.diagnosis.SelfCheck;
import io.sparktensor.gpu.opencl.FaultyDriver.Fault;
import io.sparktensor.gpu.opencl.FaultyDriver.Site;
import io.sparktensor.gpu.runtime.Context;
import io.sparktensor.gpu.runtime.Devices;
import io.sparktensor.gpu.runtime.Metric;
import io.sparktensor.gpu.runtime.Metrics;
import io.sparktensor.gpu.testing.Cell;
import io.sparktensor.gpu.testing.Runs;
import io.sparktensor.gpu.testing.TestDevices;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.Expr;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Makes each OpenCL call in the source fail, in each way, during a device's whole life. */
class FaultInjectionTest {
  private static final Pattern CALL = Pattern.compile("CL\\.cl[A-Z]\\w+\\(|call\\((WRITE|READ),");

  private FaultyDriver driver;

  @BeforeEach
  void intercept() {
    TestDevices.context("opencl");
    driver = new FaultyDriver();
  }

  @AfterEach
  void stopIntercepting() {
    if (driver != null) {
      driver.close();
    }
  }

  @Test
  @Tag("slow")
  void everyCallSiteGivesTheRightAnswerOrAClearFailureAndLeaksNothing() throws IOException {
    Set<Site> failed = new HashSet<>();
    for (boolean asGpu : new boolean[] {true, false}) {
      driver.follow(site -> null);
      assertThat(live(asGpu)).isNull();
      for (Map.Entry<Site, Integer> reached : driver.calls().entrySet()) {
        Site site = reached.getKey();
        // Working in place shares most of its calls with the copying.
        if (failed.add(site) || site.name().matches("clCreateBuffer|clEnqueue(Map|Unmap).*")) {
          failAt(site, reached.getValue(), asGpu);
        }
      }
    }
    failed.add(failTheBuildLog());
    assertThat(failed).hasSize(callSitesInTheSource());
  }

  private void failAt(Site site, int calls, boolean asGpu) {
    boolean opening = site.name().matches("clGet(Platform|Device).*|clCreateContext");
    int nth = 0;
    for (Fault fault : List.of(Fault.NO_MEMORY, Fault.REFUSED, Fault.LOST, Fault.DEAD)) {
      // The first call, the last and two between; or with the property, all.
      int spread = 1 + (calls - 1) * nth++ / 3;
      for (int call = 1; call <= calls; call++) {
        if (call == spread || Boolean.getBoolean("faults.everyCall")) {
          String trial = "%s at call %s of %s".formatted(fault, call, site.name());
          driver.fail(site, call, fault);
          String failure = live(asGpu);
          assertThat(driver.injected()).as(trial).isPositive();
          if (failure != null) {
            assertThat(opening || fault == Fault.DEAD).as("%s: %s", trial, failure).isTrue();
            assertThat(failure).as(trial).contains("OpenCL's " + site.name() + " failed with CL_");
          }
        }
      }
    }
  }

  /** Finds, opens, uses and closes a device. Returns the failure's message, if there is one. */
  private String live(boolean asGpu) {
    Discovery.Found found = Discovery.devices();
    if (!found.problems().isEmpty()) {
      return found.problems().toString();
    }
    OpenClBackend backend;
    try {
      backend = new OpenClBackend(Workload.device(found), asGpu, Limits.DEFAULT);
    } catch (DeviceException e) {
      return e.getMessage();
    }
    Context context = Workload.context(backend);
    try {
      Workload.stream(context, 4, 2, Metrics.NONE);
      Workload.evaluate(context, 5);
      return null;
    } catch (IllegalStateException e) {
      return e.getMessage();
    } finally {
      assertNothingIsLeft(context, backend);
    }
  }

  private void assertNothingIsLeft(Context context, OpenClBackend backend) {
    try (BufferAllocator arrow = context.memory().newAllocator()) {
      assertThat(arrow.getRoot().getAllocatedMemory()).isZero();
    }
    assertThat(context.memory().allocatedBytes()).isZero();
    assertThat(backend.leasedDeviceBytes()).isZero();
    context.freeCaches();
    assertThat(context.heldBytes()).isZero();
    backend.close();
    // The collector may release other tests' programs meanwhile.
    assertThat(driver.handles())
        .allSatisfy((kind, count) -> assertThat(count).as(kind).isNegative());
  }

  /** The log is asked for only after a build has failed. */
  private Site failTheBuildLog() {
    driver.follow(site -> site.name().equals("clBuildProgram") ? Fault.REJECTED : null);
    assertThat(live(true)).contains("could not build a kernel");
    Site log =
        driver.calls().keySet().stream()
            .filter(site -> site.name().equals("clGetProgramBuildInfo"))
            .findAny()
            .orElseThrow();
    driver.follow(
        site ->
            site.name().equals("clBuildProgram")
                ? Fault.REJECTED
                : site.equals(log) ? Fault.REFUSED : null);
    assertThat(live(true)).contains("clGetProgramBuildInfo failed");
    return log;
  }

  private static int callSitesInTheSource() throws IOException {
    Path folder =
        Path.of(
            System.getProperty("project.root", ".."),
            "gpu-core/src/main/java/io/sparktensor/gpu/opencl");
    long sites = 0;
    try (Stream<Path> files = Files.list(folder)) {
      for (Path file : files.toList()) {
        sites += CALL.matcher(Files.readString(file)).results().count();
      }
    }
    return (int) sites;
  }

  @Test
  void tasksThatShareALostContextAllGetTheRightAnswer() {
    OpenClBackend backend =
        new OpenClBackend(Workload.device(Devices.found()), true, Limits.DEFAULT);
    Context context = Workload.context(backend);
    AtomicInteger waits = new AtomicInteger();
    driver.follow(
        site ->
            site.name().equals("clWaitForEvents") && waits.incrementAndGet() % 60 == 0
                ? Fault.LOST
                : null);
    Stream.generate(
            () ->
                CompletableFuture.runAsync(
                    () -> Workload.stream(context, 40, 2, Metrics.NONE),
                    job -> new Thread(job).start()))
        .limit(6)
        .toList()
        .forEach(CompletableFuture::join);
    assertThat(waits).hasValueGreaterThan(180);
    assertNothingIsLeft(context, backend);
  }

  @Test
  void aTaskOutlastsTheLossesThatAnotherCauses() {
    OpenClBackend backend =
        new OpenClBackend(Workload.device(Devices.found()), true, Limits.DEFAULT);
    Context context = Workload.context(backend);
    Thread sound = Thread.currentThread();
    driver.follow(
        site ->
            site.name().equals("clFlush") && !Thread.currentThread().equals(sound)
                ? Fault.REFUSED
                : null);
    AtomicInteger losses = new AtomicInteger();
    Runnable faulty =
        () -> {
          Job job = new Job(List.of(new Job.Scratch(1)), List.of());
          assertThatThrownBy(() -> backend.start(job)).isInstanceOf(DeviceException.class);
        };
    // Each of its first attempts is cut short just after it has built its program.
    Metrics disturbed =
        (metric, amount) -> {
          if (metric == Metric.PROGRAM_BUILDS && losses.incrementAndGet() <= 8) {
            CompletableFuture.runAsync(faulty, job -> new Thread(job).start()).join();
          }
        };
    assertThat(Workload.stream(context, 4, 8, disturbed)).containsExactly(4, 4);
    assertThat(losses).hasValueGreaterThan(8);
    assertNothingIsLeft(context, backend);
  }

  @Test
  void onlyAutoGoesOnWithTheJvmWhenTheDeviceStaysDead() throws InterruptedException {
    OpenClBackend backend =
        new OpenClBackend(Workload.device(Devices.found()), true, Limits.DEFAULT);
    Context device = Workload.context(backend);
    driver.follow(site -> Fault.DEAD);
    assertThatThrownBy(() -> Workload.evaluate(device, 2000))
        .hasMessageContaining("the device keeps failing")
        .hasMessageContaining("CL_DEVICE_NOT_AVAILABLE");
    AtomicLong retries = new AtomicLong();
    Workload.stream(
        new Context(device, Devices.select("jvm")),
        2000,
        2000,
        (metric, amount) -> retries.addAndGet(metric == Metric.RETRIES ? amount : 0));
    assertThat(retries).hasPositiveValue();

    Thread.sleep(1000);
    driver.follow(site -> Fault.DEAD);
    retries.set(0);
    Workload.stream(
        new Context(device, Devices.select("jvm")),
        2000,
        2000,
        (metric, amount) -> retries.addAndGet(metric == Metric.RETRIES ? amount : 0));
    assertThat(retries).as("attempts on a device that is known to be dead").hasValue(1);

    driver.follow(site -> null);
    // A device that was dead is asked again only after a rest.
    for (int wait = 0; wait < 300 && !SelfCheck.of(device).equals("passed"); wait++) {
      Thread.sleep(100);
    }
    Workload.evaluate(device, 5);
    assertNothingIsLeft(device, backend);
  }

  @ParameterizedTest
  @ValueSource(strings = {"clEnqueueNDRangeKernel", "clEnqueueReadBuffer", "clFlush", "clFinish"})
  void aFailedJobKeepsItsBuffersUntilTheDriverHasReallyWaited(String failing) {
    // Without pinning, and without a constant, all calls are the job's own.
    OpenClBackend backend =
        new OpenClBackend(Workload.device(Devices.found()), true, new Limits(0, Limits.AUTO));
    Context context = Workload.context(backend);
    LongSupplier leased = () -> context.memory().allocatedBytes() + backend.leasedDeviceBytes();
    List<Long> atUpload = new ArrayList<>();
    List<Long> atWait = new ArrayList<>();
    driver.follow(
        site -> {
          if (site.name().equals(failing) && driver.injected() == 0) {
            return Fault.REFUSED;
          }
          if (site.name().equals("clEnqueueWriteBuffer")) {
            atUpload.add(leased.getAsLong());
          }
          if (site.name().equals("clFinish")) {
            atWait.add(leased.getAsLong());
          }
          return null;
        });
    assertThat(Runs.run(context, Expr.call("tensor_flip", Runs.T), Cell.vector(DType.INT32, 1, 2)))
        .isEqualTo(Cell.vector(DType.INT32, 2, 1));
    assertThat(atWait.get(0)).isPositive().isEqualTo(atUpload.get(0));
    assertThat(atUpload).as("the table and the input, twice").hasSize(4);
    assertThat(atWait.size()).as("waits of both attempts").isGreaterThan(2);
    assertNothingIsLeft(context, backend);
  }

  @Test
  void theProbeSeesAKernelThatDidNotRun() {
    OpenClDevice device = Workload.device(Devices.found());
    Probe.run(device);
    Driver.interceptor =
        (name, site, real) ->
            name.matches("clEnqueueNDRangeKernel|clWaitForEvents|clReleaseEvent")
                ? 0
                : real.getAsInt();
    assertThatThrownBy(() -> Probe.run(device)).hasMessageStartingWith("element 1 came out as 1.0");
  }
}
