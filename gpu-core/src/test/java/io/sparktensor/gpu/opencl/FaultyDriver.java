package io.sparktensor.gpu.opencl;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.IntSupplier;
import org.jocl.CL;

/** Makes chosen OpenCL calls fail, and counts the handles that are made and released. */
public final class FaultyDriver implements Driver.Interceptor, AutoCloseable {
  /** How a call fails. */
  public enum Fault {
    /** It is not made, and reports a lack of memory. */
    NO_MEMORY(CL.CL_MEM_OBJECT_ALLOCATION_FAILURE),
    /** It is not made, and what was enqueued before it goes on running. */
    REFUSED(CL.CL_OUT_OF_RESOURCES),
    /** It and all later calls fail, until there is a new context. */
    LOST(CL.CL_INVALID_COMMAND_QUEUE),
    /** It and all later calls fail for good. */
    DEAD(CL.CL_DEVICE_NOT_AVAILABLE),
    /** A build is made, so that it has a log, but counts as failed. */
    REJECTED(CL.CL_BUILD_PROGRAM_FAILURE);

    private final int status;

    Fault(int status) {
      this.status = status;
    }
  }

  /** One place in the source that calls OpenCL. */
  public record Site(String name, Class<?> lambda) {}

  private final Map<Site, Integer> calls = new LinkedHashMap<>();
  private final Map<String, Integer> handles = new TreeMap<>();
  private Function<Site, Fault> plan = site -> null;
  private Fault lasting;
  private int injected;

  public FaultyDriver() {
    Driver.interceptor = this;
  }

  /** From now on, {@code plan} says how each call fails, or null. */
  public synchronized void follow(Function<Site, Fault> plan) {
    this.plan = plan;
    lasting = null;
    injected = 0;
    calls.clear();
  }

  /** Makes one call fail: the {@code nth} from now at a site, counted from 1. */
  public void fail(Site site, int nth, Fault fault) {
    follow(at -> at.equals(site) && calls.get(at) == nth ? fault : null);
  }

  /** Returns how often each site was reached under the present plan. */
  public synchronized Map<Site, Integer> calls() {
    return new LinkedHashMap<>(calls);
  }

  public synchronized int injected() {
    return injected;
  }

  /** Returns how many more handles of each kind were made than released. */
  public synchronized Map<String, Integer> handles() {
    Map<String, Integer> live = new TreeMap<>(handles);
    live.values().removeIf(count -> count == 0);
    return live;
  }

  @Override
  public int call(String name, Class<?> site, IntSupplier real) {
    Fault fault = faultAt(new Site(name, site));
    boolean releases = name.startsWith("clRelease");
    // A device that is gone runs nothing, but this one is still there, so the wait must be real.
    boolean waits = name.equals("clFinish") && (fault == Fault.LOST || fault == Fault.DEAD);
    int status =
        fault == null || fault == Fault.REJECTED || releases || waits
            ? real.getAsInt()
            : fault.status;
    if (status == CL.CL_SUCCESS) {
      count(name, releases);
    }
    return fault == null ? status : fault.status;
  }

  private synchronized Fault faultAt(Site site) {
    calls.merge(site, 1, Integer::sum);
    if (lasting == Fault.LOST && site.name().equals("clCreateContext")) {
      lasting = null;
    }
    Fault fault = lasting != null ? lasting : plan.apply(site);
    if (fault == Fault.LOST || fault == Fault.DEAD) {
      lasting = fault;
    }
    injected += fault == null ? 0 : 1;
    return fault;
  }

  private synchronized void count(String name, boolean releases) {
    String kind =
        switch (name) {
          case "clCreateContext", "clReleaseContext" -> "contexts";
          case "clCreateCommandQueue", "clReleaseCommandQueue" -> "queues";
          case "clCreateBuffer", "clReleaseMemObject" -> "buffers";
          case "clEnqueueWriteBuffer",
              "clEnqueueReadBuffer",
              "clEnqueueNDRangeKernel",
              "clReleaseEvent" ->
              "events";
          case "clCreateProgramWithSource", "clReleaseProgram" -> "programs";
          case "clCreateKernel", "clReleaseKernel" -> "kernels";
          default -> null;
        };
    if (kind != null) {
      handles.merge(kind, releases ? -1 : 1, Integer::sum);
    }
  }

  @Override
  public void close() {
    Driver.interceptor = Driver.DIRECT;
  }
}
