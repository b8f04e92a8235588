package io.sparktensor.gpu.runtime;

import io.sparktensor.gpu.backend.Backend;
import io.sparktensor.gpu.backend.Job;
import io.sparktensor.gpu.backend.Timing;
import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.kernels.fusion.Region;
import io.sparktensor.kernels.plan.Formula;
import io.sparktensor.kernels.plan.Plan;
import io.sparktensor.kernels.plan.Program;
import io.sparktensor.kernels.plan.Target;
import java.lang.reflect.Executable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.arrow.memory.ArrowBuf;

/**
 * Makes every overrun one that Oclgrind can see, which a pool's larger buffers would hide. The
 * device works in place, so each buffer is host memory of just the size that the job asks for.
 */
final class ExactBackend implements Backend {
  /**
   * Spoils results that use what no kernel wrote. Oclgrind's own check of that takes all host
   * memory for uninitialised.
   */
  private static final byte UNWRITTEN = (byte) 0xA5;

  /** Oclgrind is not thread-safe, so the collector's thread must never free a program. */
  private static final List<Executable> BUILT = new ArrayList<>();

  private final Backend inPlace;
  private final Target target;
  private final String preface;
  private Plan onlyRow;
  private List<Formula.Constant> constants;

  /** Puts {@code preface} before each program's source. */
  ExactBackend(Backend inPlace, Target target, String preface) {
    if (inPlace.worksApart()) {
      throw new IllegalArgumentException("the device must work in place");
    }
    this.inPlace = inPlace;
    this.target = target;
    this.preface = preface;
  }

  /**
   * Says that the next job is one row of this plan. Its intermediate results and small constants,
   * which otherwise lie side by side, then get a buffer each.
   */
  void separateNext(Plan plan, List<Formula.Constant> constants) {
    this.onlyRow = plan.blueprint().kernels() == 0 ? null : plan;
    this.constants = constants;
  }

  @Override
  public Running start(Job job) {
    try (Scope scope = new Scope()) {
      Job laidOut = onlyRow == null ? job : separated(job, onlyRow);
      onlyRow = null;
      List<Job.Buffer> buffers =
          laidOut.buffers().stream().map(buffer -> exact(buffer, scope)).toList();
      Timing timing = inPlace.start(new Job(buffers, laidOut.launches())).await();
      return () -> timing;
    }
  }

  private Job.Buffer exact(Job.Buffer buffer, Scope scope) {
    if (buffer instanceof Job.Kept) {
      return buffer;
    }
    if (buffer.bytes() == 0) {
      // OpenCL has no empty buffer. This one takes no write, and no read of more than a byte.
      return new Job.Read(scope.own(memory().allocate(1)), 0, 1);
    }
    if (buffer instanceof Job.Read) {
      return buffer;
    }
    ArrowBuf host =
        buffer instanceof Job.Write write
            ? write.host()
            : scope.own(memory().allocate(buffer.bytes()));
    for (long at = 0; at < buffer.bytes(); at++) {
      host.setByte(at, UNWRITTEN);
    }
    return new Job.Write(host, buffer.bytes(), buffer.bytes());
  }

  private Job separated(Job job, Plan plan) {
    ArrowBuf table = ((Job.Read) job.buffers().get(job.launches().get(0).table())).host();
    int base = job.launches().get(0).base();
    List<Job.Buffer> buffers = new ArrayList<>(job.buffers());
    Map<Region, Integer> moved = new HashMap<>();
    List<Region> regions = plan.blueprint().regions();
    for (int i = 0; i < regions.size(); i++) {
      Region region = regions.get(i);
      long word = (long) (base + plan.blueprint().regionWord(i)) * Long.BYTES;
      if (region.kind() == Region.Kind.SCRATCH) {
        buffers.add(new Job.Scratch(scratchEnd(plan, i) - plan.scratchOffset(i)));
      } else if (region.kind() == Region.Kind.CONSTANT
          && DeviceConstantCache.inTable(constants.get(region.index())) != null) {
        buffers.add(
            new Job.Read(table, table.getLong(word), constants.get(region.index()).type().bytes()));
      } else {
        continue;
      }
      table.setLong(word, 0);
      moved.put(region, buffers.size() - 1);
    }
    return new Job(buffers, job.launches().stream().map(each -> redirected(each, moved)).toList());
  }

  private static long scratchEnd(Plan plan, int region) {
    return IntStream.range(0, plan.blueprint().regions().size())
        .mapToLong(plan::scratchOffset)
        .filter(offset -> offset > plan.scratchOffset(region))
        .min()
        .orElse(plan.scratchBytes());
  }

  private static Job.Launch redirected(Job.Launch launch, Map<Region, Integer> moved) {
    List<Region> regions = launch.executable().program().kernels().get(launch.kernel()).regions();
    List<Integer> buffers =
        IntStream.range(0, regions.size())
            .mapToObj(i -> moved.getOrDefault(regions.get(i), launch.buffers().get(i)))
            .toList();
    return new Job.Launch(
        launch.executable(),
        launch.kernel(),
        launch.table(),
        launch.base(),
        launch.rows(),
        launch.items(),
        buffers);
  }

  @Override
  public Executable build(Program program) {
    Executable built = inPlace.build(new Program(preface + program.source(), program.kernels()));
    BUILT.add(built);
    return built;
  }

  @Override
  public Target target() {
    return target;
  }

  @Override
  public HostMemory memory() {
    return inPlace.memory();
  }

  @Override
  public boolean worksApart() {
    return false;
  }

  @Override
  public Resident keep(Job.Buffer bytes) {
    return inPlace.keep(bytes);
  }

  @Override
  public long leasedDeviceBytes() {
    return inPlace.leasedDeviceBytes();
  }
}
