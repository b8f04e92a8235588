package io.sparktensor.gpu.opencl;

import io.sparktensor.gpu.backend.DeviceException;
import io.sparktensor.gpu.backend.DeviceInfo;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import org.jocl.CL;
import org.jocl.cl_device_id;
import org.jocl.cl_platform_id;
import org.jspecify.annotations.Nullable;

/** Finds OpenCL devices. Whatever is missing or broken is reported, never thrown. */
public final class Discovery {
  /**
   * What was found.
   *
   * @param problems why there are no devices, or fewer than there should be
   */
  public record Found(List<OpenClDevice> devices, List<String> problems, boolean lacksLoader) {
    public List<DeviceInfo> listings() {
      return devices.stream().map(OpenClDevice::listing).toList();
    }
  }

  private final List<OpenClDevice> devices = new ArrayList<>();
  private final List<String> problems = new ArrayList<>();

  private Discovery() {}

  public static Found devices() {
    // Without this, executors on one host race to unpack JOCL's native library to one path.
    System.getProperties().putIfAbsent("uniqueLibraryNames", "true");
    try {
      return SignalHandlers.keptDuring(new Discovery()::ask);
    } catch (LinkageError e) {
      boolean lacksLoader = blamesLoader(e);
      String problem = lacksLoader ? "no OpenCL library could be loaded" : ownLibraryProblem(e);
      return new Found(List.of(), List.of(problem), lacksLoader);
    } catch (RuntimeException e) {
      return new Found(List.of(), List.of(String.valueOf(e.getMessage())), false);
    }
  }

  /** JOCL tells a missing loader from its own missing library only by its words. */
  private static boolean blamesLoader(LinkageError error) {
    return String.valueOf(error.getMessage())
        .contains("Could not initialize native OpenCL library");
  }

  private static String ownLibraryProblem(LinkageError error) {
    return "the jar's native libraries did not load on %s; they are unpacked into %s, which must allow running programs (%s)"
        .formatted(
            System.getProperty("os.arch"),
            System.getProperty("java.io.tmpdir"),
            error.toString().lines().findFirst().orElse(""));
  }

  private Found ask() {
    List<cl_platform_id> platforms =
        list(
            "clGetPlatformIDs",
            CL.CL_PLATFORM_NOT_FOUND_KHR,
            cl_platform_id[]::new,
            (room, ids, count) ->
                Driver.status("clGetPlatformIDs", () -> CL.clGetPlatformIDs(room, ids, count)));
    for (cl_platform_id platform : platforms) {
      try {
        addDevicesOf(platform);
      } catch (DeviceException e) {
        problems.add("a platform was passed over, because " + e.getMessage());
      }
    }
    if (devices.isEmpty() && problems.isEmpty()) {
      problems.add(
          platforms.isEmpty() ? "the OpenCL loader lists no platform" : "no platform has a device");
    }
    return new Found(List.copyOf(devices), List.copyOf(problems), false);
  }

  private void addDevicesOf(cl_platform_id platform) {
    byte[] name =
        new Driver()
            .bytes(
                "clGetPlatformInfo",
                (size, value, needed) ->
                    CL.clGetPlatformInfo(platform, CL.CL_PLATFORM_NAME, size, value, needed));
    List<cl_device_id> found =
        list(
            "clGetDeviceIDs",
            CL.CL_DEVICE_NOT_FOUND,
            cl_device_id[]::new,
            (room, ids, count) ->
                Driver.status(
                    "clGetDeviceIDs",
                    () -> CL.clGetDeviceIDs(platform, CL.CL_DEVICE_TYPE_ALL, room, ids, count)));
    for (cl_device_id id : found) {
      devices.add(new OpenClDevice(platform, Driver.text(name), id));
    }
  }

  /** A call that first tells how many there are, and then lists them. */
  private interface Lister<T> {
    int ask(int room, T @Nullable [] ids, int @Nullable [] count);
  }

  private static <T> List<T> list(
      String name, int noneFound, IntFunction<T[]> newArray, Lister<T> lister) {
    int[] count = new int[1];
    int status = lister.ask(0, null, count);
    if (status == noneFound || (status == CL.CL_SUCCESS && count[0] == 0)) {
      return List.of();
    }
    Driver driver = new Driver();
    driver.judge(name, status);
    T[] ids = newArray.apply(count[0]);
    driver.judge(name, lister.ask(ids.length, ids, null));
    return List.of(ids);
  }
}
