package io.sparktensor.gpu.runtime;

import static io.sparktensor.gpu.testing.Runs.T;
import static io.sparktensor.kernels.Expr.call;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.sparktensor.gpu.batch.Batch;
import io.sparktensor.gpu.search.Criteria;
import io.sparktensor.gpu.search.Measure;
import io.sparktensor.gpu.testing.Cell;
import io.sparktensor.gpu.testing.Jpegs;
import io.sparktensor.gpu.testing.Runs;
import io.sparktensor.gpu.testing.SearchCase;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.Expr;
import io.sparktensor.kernels.plan.Formula;
import io.sparktensor.kernels.plan.Plan;
import io.sparktensor.kernels.plan.Planner;
import io.sparktensor.kernels.plan.Target;
import io.sparktensor.kernels.schedule.Schedule;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Field;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.jocl.CL;

/** Runs each {@link KernelCase} on Oclgrind, and fails if that reports anything. */
final class OclgrindRun {
  /** What the schedules' parameters can make of their code. */
  private static final List<String> FORMS =
      List.of(
          "ItemPerOutput[outputs=1]",
          "ItemPerOutput[outputs=4]",
          "GroupPerOutput[width=8]",
          "GroupPerOutput[width=32]",
          "GroupPerOutput[width=256]",
          "TwoPass[along=true",
          "TwoPass[along=false",
          "ScanLanes[width=1]",
          "ScanLanes[width=256]",
          "FourierLanes[keepsRoots=true]",
          "FourierLanes[keepsRoots=false]",
          "HEAP",
          "ROUNDS",
          "SortInPasses[radix=null, merges=0",
          "SortInPasses[radix=null, merges=1",
          "SortInPasses[radix=RadixPasses",
          "ScanInPasses",
          "SelectInPasses",
          "SelectLanes",
          "SelectGathered[block=1, rounds=1, sorts=false",
          "SelectGathered[block=32, rounds=1, sorts=true",
          "SelectGathered[block=32, rounds=8",
          "FoldAcross",
          "TiledProduct[tiling=ProductTiles[height=64, width=64, sharedAcross=0",
          "TiledProduct[tiling=ProductTiles[height=64, width=64, sharedAcross=2",
          "TiledProduct[tiling=ProductTiles[height=128",
          "TensorCoreProduct[tiling=ProductTiles[height=128, width=128, sharedAcross=0",
          "TensorCoreProduct[tiling=ProductTiles[height=128, width=128, sharedAcross=1",
          "BlockedProduct[tiling=ProductTiles[height=32, width=64, sharedAcross=0",
          "BlockedProduct[tiling=ProductTiles[height=32, width=64, sharedAcross=2",
          "BlockedProduct[tiling=ProductTiles[height=32, width=512",
          "LoopNest[outputs=1, axis=0, strands=1,",
          "LoopNest[outputs=1, axis=0, strands=4,",
          "LoopNest[outputs=3",
          "LoopNest[outputs=4",
          "SerialItems[inner=ProductPerOutput",
          "SerialItems[inner=ScanLanes",
          "SerialItems[inner=HEAP",
          "SerialItems[inner=HistogramSchedule");

  private final Context oclgrind = Devices.select("oclgrind");
  private final Set<Schedule> schedules = new HashSet<>();
  private int reportsRead;

  private OclgrindRun() {}

  public static void main(String[] arguments) throws Exception {
    keepJoclOnThisThread();
    OclgrindRun run = new OclgrindRun();
    for (KernelCase each : KernelCase.all()) {
      for (Target target : each.targets()) {
        run.check(each, target);
      }
    }
    run.damagedJpegsStayInBounds();
    run.searchesStayInBounds();
    run.brokenKernelsAreReported();
    run.everyScheduleRan();
  }

  /** JOCL waits for each unmapping on a thread of its own, and Oclgrind is not thread-safe. */
  private static void keepJoclOnThisThread() throws ReflectiveOperationException {
    assertThat(Devices.hasOpenCl()).as("Oclgrind's device is listed").isTrue();
    Field executor = CL.class.getDeclaredField("referenceReleaseExecutor");
    executor.setAccessible(true);
    executor.set(null, (Executor) Runnable::run);
  }

  private void check(KernelCase each, Target target) {
    ExactBackend backend = new ExactBackend(oclgrind.backend(), target, "");
    Context context = new Context(oclgrind.device(), backend);
    String name = each.name() + " for " + target;
    List<Formula> formulas = each.formulas();
    Cell first = each.rows().get(0);
    // This run also computes constants, whose jobs must not be taken for a row's.
    if (each.rows().size() > 1 || target.hasTensorCores()) {
      compare(name + ", together", context, Options.DEFAULT, formulas, each.rows());
    }
    // Among others, a row could stray into its neighbours unseen.
    for (Cell row : each.rows()) {
      schedules.addAll(separate(backend, context, formulas, row).blueprint().key().schedules());
      compare(name + ", " + row.type(), context, Options.DEFAULT, formulas, List.of(row));
    }
    compare(
        name + ", with constant sizes",
        context,
        Runs.SPECIALIZED,
        formulas,
        Collections.nCopies(first.type().shape().size() < 1000 ? 2 : 1, first));
  }

  private static Plan separate(
      ExactBackend backend, Context context, List<Formula> formulas, Cell row) {
    Planner planner = new Planner(backend.target(), backend.deviceLimit(), formulas);
    try (Batch batch = Runs.batch(context, List.of(row))) {
      BatchValues values = new BatchValues(1, 1);
      values.put(0, batch.columns().get(0));
      Plan plan = planner.plan(values, 0);
      backend.separateNext(plan, planner.constants());
      return plan;
    }
  }

  private void compare(
      String name, Context context, Options options, List<Formula> formulas, List<Cell> rows) {
    List<List<Cell>> actual = Runs.runFormulas(context, options, formulas, rows);
    assertThat(newReports()).as("Oclgrind's reports on %s", name).isEmpty();
    List<List<Cell>> expected =
        Runs.runFormulas(Devices.select("jvm"), Options.DEFAULT, formulas, rows);
    for (int output = 0; output < formulas.size(); output++) {
      for (int row = 0; row < rows.size(); row++) {
        assertAgree(name, actual.get(output).get(row), expected.get(output).get(row));
      }
    }
  }

  /** Variances and exponentials may differ in their last bits. */
  private static void assertAgree(String name, Cell actual, Cell expected) {
    if (expected == null || !expected.type().dtype().isFloat()) {
      assertThat(actual).as(name).isEqualTo(expected);
      return;
    }
    assertThat(actual.type()).as(name).isEqualTo(expected.type());
    for (int i = 0; i < expected.type().shape().size(); i++) {
      assertThat(actual.get(i))
          .as("element %s of %s", i, name)
          .isCloseTo(expected.get(i), within(Math.abs(expected.get(i)) * 1e-6));
    }
  }

  /** Each file is a job of its own, so that its buffers end where its data does. */
  private void damagedJpegsStayInBounds() {
    Context context =
        new Context(oclgrind.device(), new ExactBackend(oclgrind.backend(), Target.OPENCL_GPU, ""));
    List<Formula> decode =
        List.of(Runs.formula(call("try_tensor", call("tensor_decode_image", T))));
    Random random = new Random(11);
    for (int round = 0; round < Integer.getInteger("jpeg.rounds", 32); round++) {
      byte[] file =
          Jpegs.turned(
              Jpegs.of(33, 18, Jpegs.USUAL.get(round % 4), round / 4 % 2, 90, 90), 1 + round % 8);
      compare(
          "JPEG " + round,
          context,
          Options.DEFAULT,
          decode,
          List.of(Jpegs.cell(round < 4 ? file : Jpegs.mutated(file, random))));
    }
    // An interval for each block makes more chunks than one work-group takes.
    byte[] manyChunks = Jpegs.of(136, 128, Jpegs.Sampling.GREY, 1, 20, 4);
    byte[] plain = Jpegs.of(5, 3, Jpegs.Sampling.UNUSUAL, 0, 90, 90);
    compare(
        "mixed JPEGs",
        context,
        Options.DEFAULT,
        decode,
        Stream.of(plain, manyChunks, null, plain).map(Jpegs::cell).toList());
  }

  private void searchesStayInBounds() {
    Context context =
        new Context(
            oclgrind.device(), new ExactBackend(oclgrind.backend(), Target.OPENCL_TENSOR_GPU, ""));
    for (Measure measure : List.of(Measure.L2, Measure.DOT, Measure.HAMMING)) {
      SearchCase each =
          SearchCase.of(
              new Random(1),
              Criteria.of(measure, 3, null, true),
              DType.INT8,
              SearchCase.Spread.RANDOM,
              measure == Measure.DOT ? 33 : 5,
              3,
              21,
              2);
      each.check(each.search(context, 21));
      assertThat(newReports()).as("a search by %s", measure).isEmpty();
    }
  }

  private void brokenKernelsAreReported() {
    String noClamps = "#define min(a, b) (a)";
    assertThat(broken(noClamps, KernelCase.of("", DType.INT8, "7", call("tensor_neg", T))))
        .contains("Invalid read of size 1 at global memory");
    // This one strays only from one intermediate result into the next.
    Expr shifted = call("tensor_neg", call("tensor_cumsum", T, 0));
    Expr twice = call("tensor_cumsum", call("tensor_cumsum", shifted, 0), 0);
    assertThat(broken(noClamps, KernelCase.of("", DType.INT64, "6", shifted, twice)))
        .contains("Invalid read of size 8 at global memory");
    assertThat(
            broken(
                "#define barrier(fence)",
                KernelCase.of("", DType.INT8, "16x16", call("tensor_transpose", T))))
        .contains("data race at local memory");
    assertThat(
            broken(
                "#define atomic_inc(count) ++*(count)",
                KernelCase.of("", DType.UINT8, "40", call("tensor_bincount", T, 17))))
        .contains("data race at global memory");
  }

  private String broken(String macro, KernelCase each) {
    ExactBackend backend = new ExactBackend(oclgrind.backend(), Target.OPENCL_GPU, macro + "\n");
    Context context = new Context(oclgrind.device(), backend);
    separate(backend, context, each.formulas(), each.rows().get(0));
    Runs.runFormulas(context, Options.DEFAULT, each.formulas(), each.rows());
    return newReports();
  }

  private String newReports() {
    try {
      String all = Files.readString(Path.of(System.getenv("OCLGRIND_LOG")));
      String added = all.substring(reportsRead);
      reportsRead = all.length();
      return added;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void everyScheduleRan() throws Exception {
    assertThat(FORMS)
        .allSatisfy(
            form -> assertThat(schedules).anyMatch(ran -> ran.toString().startsWith(form), form));
    assertThat(schedules.stream().map(ran -> ran.getClass().getName()).distinct())
        .containsExactlyInAnyOrderElementsOf(scheduleClasses());
  }

  private static List<String> scheduleClasses() throws Exception {
    Path home = Path.of(Schedule.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    String parent = Schedule.class.getPackageName();
    List<String> names = new ArrayList<>();
    try (FileSystem jar = Files.isDirectory(home) ? null : FileSystems.newFileSystem(home);
        Stream<Path> files =
            Files.list((jar == null ? home : jar.getPath("/")).resolve(parent.replace('.', '/')))) {
      for (Path file : files.toList()) {
        Class<?> type =
            Class.forName(parent + "." + file.getFileName().toString().replace(".class", ""));
        if (Schedule.class.isAssignableFrom(type) && !type.isInterface()) {
          names.add(type.getName());
        }
      }
    }
    return names;
  }
}
