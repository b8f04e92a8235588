package io.sparktensor.gpu.runtime;

import io.sparktensor.gpu.backend.Backend;
import io.sparktensor.gpu.backend.DeviceException;
import io.sparktensor.gpu.backend.Job;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.gpu.search.Criteria;
import io.sparktensor.gpu.search.JvmSearch;
import io.sparktensor.gpu.search.Matches;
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
import java.util.function.Consumer;
import org.apache.arrow.memory.ArrowBuf;

/**
 * Searches on an OpenCL device, where the queries and their matches stay from the first block of
 * stored vectors to the last. The caller reads the next block while the device works on this one.
 */
public final class DeviceSearch implements Search {
  private static final long MAX_SCRATCH_BYTES = 128 << 20;
  private static final long MAX_QUERY_BYTES = 256 << 20;

  /** Of a task's part of the heap or of the device, its queries take this share. */
  private static final int QUERY_SHARE = 8;

  private final Context context;
  private final Metrics metrics;
  private final Backend.Executable program;
  private final Criteria criteria;
  private final Vectors queries;
  private final SearchKernels kernels;
  private final Scope owned = new Scope();
  private final Backend.Resident queriesThere;
  private final Backend.Resident matchesThere;
  private Runnable awaitLast = () -> {};

  private DeviceSearch(
      Context context,
      Metrics metrics,
      Backend.Executable program,
      Criteria criteria,
      Vectors queries) {
    this.context = context;
    this.metrics = metrics;
    this.program = program;
    this.criteria = criteria;
    this.queries = queries;
    this.kernels = new SearchKernels(criteria, queries);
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
    long room = Math.min(Runtime.getRuntime().maxMemory(), context.backend().deviceLimit());
    return Math.min(room / tasks / QUERY_SHARE, MAX_QUERY_BYTES);
  }

  /** Starts a search on a context's device, whichever kind that is. The caller closes it. */
  public static Search start(Context context, Criteria criteria, Vectors queries, Metrics metrics) {
    if (context.backend().target() == Target.JVM) {
      return new CountedSearch(new JvmSearch(criteria, queries), context.device(), metrics);
    }
    try {
      Backend.Executable program =
          context
              .programs()
              .get(
                  criteria.measure(),
                  () -> SearchKernels.program(criteria.measure()),
                  context.fallback() != null,
                  metrics);
      return program != null
          ? new DeviceSearch(context, metrics, program, criteria, queries)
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
    int atOnce =
        kernels.queriesAtOnce(
            stored, Math.min(context.backend().deviceLimit() / QUERY_SHARE, MAX_SCRATCH_BYTES));
    run(
        job -> {
          int table = job.upload(kernels.table(ranges));
          List<Integer> buffers =
              new ArrayList<>(
                  List.of(
                      job.add(new Job.Kept(queriesThere)),
                      recurring
                          ? job.kept(
                              stored.fingerprint(), stored.bytes().length, () -> keep(stored))
                          : job.upload(ByteBuffer.wrap(stored.bytes())),
                      job.add(new Job.Kept(matchesThere))));
          kernels
              .scratchBytes(stored, atOnce)
              .forEach(bytes -> buffers.add(job.add(new Job.Scratch(bytes))));
          kernels.launches(stored, atOnce).forEach(launch -> add(job, launch, table, buffers));
        });
  }

  private void add(JobBuilder job, SearchKernels.Launch launch, int table, List<Integer> buffers) {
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

  /** Each job changes the matches, so it starts when the one before it has ended. */
  private void run(Consumer<JobBuilder> build) {
    try (Scope unlessStarted = new Scope()) {
      JobBuilder job = unlessStarted.own(new JobBuilder(context, Options.DEFAULT, metrics));
      build.accept(job);
      await();
      Backend.Running running = job.start();
      awaitLast =
          () -> {
            try (job) {
              job.count(running.await());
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
    try (ArrowBuf host = context.memory().allocate(bytes)) {
      run(
          job -> {
            int matches = job.add(new Job.Kept(matchesThere));
            int copy = job.add(new Job.Write(host, bytes, bytes));
            add(
                job,
                SearchKernels.copy(words.length),
                matches,
                List.of(matches, matches, matches, copy, copy, copy));
          });
      await();
      host.nioBuffer(0, bytes).order(ByteOrder.LITTLE_ENDIAN).asLongBuffer().get(words);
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
