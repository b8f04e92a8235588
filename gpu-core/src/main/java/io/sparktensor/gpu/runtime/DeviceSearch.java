package io.sparktensor.gpu.runtime;

import io.sparktensor.gpu.backend.Backend;
import io.sparktensor.gpu.backend.DeviceException;
import io.sparktensor.gpu.backend.Job;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.gpu.search.Criteria;
import io.sparktensor.gpu.search.JvmSearch;
import io.sparktensor.gpu.search.Matches;
import io.sparktensor.gpu.search.ScreenChoice;
import io.sparktensor.gpu.search.Search;
import io.sparktensor.gpu.search.SearchKernels;
import io.sparktensor.gpu.search.Vectors;
import io.sparktensor.kernels.plan.Target;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.apache.arrow.memory.ArrowBuf;
import org.jspecify.annotations.Nullable;

/**
 * Searches on an OpenCL device, where the queries and their matches stay from the first block of
 * stored vectors to the last. The caller reads the next block while the device works on this one.
 */
public final class DeviceSearch implements Search {
  private static final long MAX_SCRATCH_BYTES = 128 << 20;
  private static final long MAX_QUERY_BYTES = 256 << 20;

  /** Of a task's part of the heap, or of a small device, its queries take this share. */
  private static final int QUERY_SHARE = 8;

  /** Beside this much for its jobs, a task may fill the device with queries and their halves. */
  private static final long JOB_BYTES = 64 << 20;

  private static final int SCRATCH_SHARE = 8;

  private final Context context;
  private final Metrics metrics;
  private final Criteria criteria;
  private final Vectors queries;

  /** These screen on tensor cores, if the device and the vectors allow. */
  private final SearchKernels preferred;

  private final SearchKernels inFloats;
  private final ScreenChoice choice = new ScreenChoice();
  private final Scope owned = new Scope();
  private final Backend.Resident queriesThere;
  private final Backend.Resident matchesThere;
  private Backend.@Nullable Resident halvesThere;
  private Runnable awaitLast = () -> {};

  private DeviceSearch(
      Context context,
      Metrics metrics,
      SearchKernels preferred,
      Criteria criteria,
      Vectors queries) {
    this.context = context;
    this.metrics = metrics;
    this.criteria = criteria;
    this.queries = queries;
    this.preferred = preferred;
    this.inFloats = new SearchKernels(criteria, queries, false);
    long[] words = new Matches(criteria, queries.count()).words();
    try (Scope unlessKept = new Scope()) {
      unlessKept.own(owned);
      this.queriesThere = owned.own(keep(queries));
      this.matchesThere =
          owned.own(
              context.keep(
                  words.length * Long.BYTES, target -> target.asLongBuffer().put(words), metrics));
      unlessKept.release();
    }
  }

  /** Returns how many bytes of queries a search should take, with so many tasks in the JVM. */
  public static long queryBytes(Context context, int tasks) {
    long onDevice = context.backend().deviceLimit() / tasks;
    return Math.min(
        Math.min(Runtime.getRuntime().maxMemory() / tasks / QUERY_SHARE, MAX_QUERY_BYTES),
        Math.max(onDevice / QUERY_SHARE, (onDevice - JOB_BYTES) / 2));
  }

  /** Starts a search on a context's device, whichever kind that is. The caller closes it. */
  public static Search start(Context context, Criteria criteria, Vectors queries, Metrics metrics) {
    if (context.backend().target() == Target.JVM) {
      return new CountedSearch(new JvmSearch(criteria, queries), context.device(), metrics);
    }
    try {
      SearchKernels kernels =
          new SearchKernels(
              criteria,
              queries,
              context.backend().target().hasTensorCores()
                  && SearchKernels.suitTensorCores(criteria, queries));
      boolean optional = context.fallback() != null;
      return context.programs().get(kernels.key(), kernels::program, optional, metrics) != null
          ? new DeviceSearch(context, metrics, kernels, criteria, queries)
          : start(Objects.requireNonNull(context.fallback()), criteria, queries, metrics);
    } catch (DeviceException e) {
      throw explained(context, e);
    }
  }

  /** What lay on the device is lost, so the task fails, and Spark runs it again. */
  private static RuntimeException explained(Context context, DeviceException failure) {
    context.freeCaches();
    return new IllegalStateException(
        "%s failed in a search: %s. If it lacks memory, raise spark.tensor.deviceBytes"
            .formatted(context.device().name(), failure.getMessage()),
        failure);
  }

  private Backend.Resident keep(Vectors vectors) {
    return context.keep(vectors.bytes().length, target -> target.put(vectors.bytes()), metrics);
  }

  @Override
  public void offer(Vectors stored, boolean recurring) {
    int[] ranges = queries.rangesIn(stored, criteria.measure());
    if (Arrays.stream(ranges).allMatch(end -> end == 0)) {
      return;
    }
    run(
        (job, memory) -> {
          List<Integer> buffers =
              new ArrayList<>(
                  List.of(
                      job.add(new Job.Kept(queriesThere)),
                      recurring
                          ? job.kept(
                              stored.fingerprint(), stored.bytes().length, () -> keep(stored))
                          : job.upload(ByteBuffer.wrap(stored.bytes())),
                      job.add(new Job.Kept(matchesThere))));
          await();
          SearchKernels kernels = choice.wantsHalves() ? preferred : inFloats;
          int atOnce =
              kernels.queriesAtOnce(
                  stored,
                  Math.min(context.backend().deviceLimit() / SCRATCH_SHARE, MAX_SCRATCH_BYTES));
          List<SearchKernels.Launch> launches = new ArrayList<>();
          ArrowBuf wasted = memory.own(context.memory().allocate(Integer.BYTES));
          Stream.of(
                  kernels.usesHalves()
                      ? halves(launches)
                      : new Job.Scratch(kernels.formBytes(atOnce)),
                  new Job.Scratch(kernels.formBytes(stored.count())),
                  new Job.Scratch(SearchKernels.boundBytes(stored, atOnce)),
                  new Job.Write(wasted, Integer.BYTES, Integer.BYTES))
              .forEach(buffer -> buffers.add(job.add(buffer)));
          launches.addAll(kernels.launches(stored, atOnce));
          add(job, kernels, launches, job.upload(kernels.table(ranges)), buffers);
          return () -> choice.count(kernels.usesHalves(), ranges, wasted.getInt(0));
        });
  }

  /** Returns the queries' halves. The first time, it adds the launch that makes them. */
  private Job.Buffer halves(List<SearchKernels.Launch> launches) {
    if (halvesThere == null) {
      halvesThere =
          owned.own(context.backend().keep(new Job.Scratch(preferred.formBytes(queries.count()))));
      launches.add(preferred.formHalves());
    }
    return new Job.Kept(halvesThere);
  }

  private void add(
      JobBuilder job,
      SearchKernels kernels,
      List<SearchKernels.Launch> launches,
      int table,
      List<Integer> buffers) {
    Backend.Executable program =
        Objects.requireNonNull(
            context.programs().get(kernels.key(), kernels::program, false, metrics));
    for (SearchKernels.Launch launch : launches) {
      job.add(
          new Job.Launch(
              program,
              launch.kernel(),
              table,
              launch.first(),
              launch.rows(),
              launch.groups(),
              buffers));
    }
  }

  /**
   * Each job changes the matches, so it starts when the one before it has ended. {@code build} gets
   * a scope that lasts as long as the job, and returns what is to be done after it.
   */
  private void run(BiFunction<JobBuilder, Scope, Runnable> build) {
    Scope memory = new Scope();
    try (Scope unlessStarted = new Scope()) {
      JobBuilder job =
          unlessStarted.own(memory).own(new JobBuilder(context, Options.DEFAULT, metrics));
      Runnable after = build.apply(job, memory);
      await();
      Backend.Running running = job.start();
      awaitLast =
          () -> {
            try (memory) {
              job.count(running.await());
              after.run();
            }
          };
      unlessStarted.release();
    } catch (DeviceException e) {
      throw explained(context, e);
    }
  }

  private void await() {
    Runnable last = awaitLast;
    awaitLast = () -> {};
    last.run();
  }

  @Override
  public Matches finish() {
    long[] words = new Matches(criteria, queries.count()).words();
    int bytes = words.length * Long.BYTES;
    try {
      run(
          (job, memory) -> {
            ArrowBuf host = memory.own(context.memory().allocate(bytes));
            int matches = job.add(new Job.Kept(matchesThere));
            int copy = job.add(new Job.Write(host, bytes, bytes));
            add(
                job,
                preferred,
                List.of(SearchKernels.copy(words.length)),
                matches,
                List.of(matches, matches, matches, copy, copy, copy, copy));
            return () ->
                host.nioBuffer(0, bytes).order(ByteOrder.LITTLE_ENDIAN).asLongBuffer().get(words);
          });
      await();
      return new Matches(criteria.k(), words);
    } catch (DeviceException e) {
      throw explained(context, e);
    }
  }

  @Override
  public void close() {
    try (owned) {
      await();
    } catch (DeviceException e) {
      // Nobody wants these results, and the backend knows if its context is lost.
    }
  }
}
