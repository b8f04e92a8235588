package io.sparktensor.gpu.opencl;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.cl_device_id;
import org.jocl.cl_platform_id;
import org.jspecify.annotations.Nullable;

/** Finds OpenCL devices. Whatever is missing is reported, never thrown. */
public final class Discovery {
  /** The devices; {@code problem} says why if there are none. */
  public record Found(List<OpenClDevice> devices, String problem) {}

  /** One of OpenCL's calls that give information of a length not known beforehand. */
  interface Query {
    int ask(long size, @Nullable Pointer value, long @Nullable [] needed);
  }

  private Discovery() {}

  public static Found devices() {
    // Without this, executors on one host race to unpack JOCL's native library to one path.
    System.getProperties().putIfAbsent("uniqueLibraryNames", "true");
    try {
      return SignalHandlers.keptDuring(Discovery::ask);
    } catch (LinkageError e) {
      return new Found(List.of(), "no OpenCL library could be loaded");
    } catch (RuntimeException e) {
      return new Found(List.of(), String.valueOf(e.getMessage()));
    }
  }

  private static Found ask() {
    int[] count = new int[1];
    if (CL.clGetPlatformIDs(0, null, count) != CL.CL_SUCCESS || count[0] == 0) {
      return new Found(List.of(), "the OpenCL loader lists no platform");
    }
    cl_platform_id[] platforms = new cl_platform_id[count[0]];
    Status.check("clGetPlatformIDs", CL.clGetPlatformIDs(platforms.length, platforms, null));
    return new Found(
        Arrays.stream(platforms).flatMap(Discovery::devicesOf).toList(),
        "no platform has a device");
  }

  private static Stream<OpenClDevice> devicesOf(cl_platform_id platform) {
    int[] count = new int[1];
    if (CL.clGetDeviceIDs(platform, CL.CL_DEVICE_TYPE_ALL, 0, null, count) != CL.CL_SUCCESS
        || count[0] == 0) {
      return Stream.empty();
    }
    cl_device_id[] ids = new cl_device_id[count[0]];
    Status.check(
        "clGetDeviceIDs",
        CL.clGetDeviceIDs(platform, CL.CL_DEVICE_TYPE_ALL, ids.length, ids, null));
    String name =
        text(
            (size, value, needed) ->
                CL.clGetPlatformInfo(platform, CL.CL_PLATFORM_NAME, size, value, needed));
    return Arrays.stream(ids).map(id -> new OpenClDevice(platform, name, id));
  }

  static String text(Query query) {
    long[] size = new long[1];
    Status.check("information query", query.ask(0, null, size));
    byte[] bytes = new byte[(int) size[0] + 1];
    Status.check("information query", query.ask(bytes.length, Pointer.to(bytes), null));
    return new String(bytes, StandardCharsets.UTF_8).trim();
  }
}
