package io.sparktensor.gpu.opencl;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.cl_device_id;
import org.jocl.cl_platform_id;
import org.jspecify.annotations.Nullable;

/** Finds OpenCL platforms and their devices. Whatever is missing is reported, never thrown. */
public final class Discovery {
  /** An OpenCL platform. Asking for its devices starts its driver, so that is left until needed. */
  public static final class Platform {
    private final cl_platform_id id;
    private final String name;

    private Platform(cl_platform_id id) {
      this.id = id;
      this.name =
          text(
              (size, value, needed) ->
                  CL.clGetPlatformInfo(id, CL.CL_PLATFORM_NAME, size, value, needed));
    }

    public String name() {
      return name;
    }

    public List<OpenClDevice> devices() {
      int[] count = new int[1];
      if (CL.clGetDeviceIDs(id, CL.CL_DEVICE_TYPE_ALL, 0, null, count) != CL.CL_SUCCESS
          || count[0] == 0) {
        return List.of();
      }
      cl_device_id[] ids = new cl_device_id[count[0]];
      Status.check(
          "clGetDeviceIDs", CL.clGetDeviceIDs(id, CL.CL_DEVICE_TYPE_ALL, ids.length, ids, null));
      return Arrays.stream(ids).map(device -> new OpenClDevice(id, name, device)).toList();
    }
  }

  /** The platforms, or why there are none. */
  public record Found(List<Platform> platforms, String problem) {}

  /** One of OpenCL's calls that give information of a length not known beforehand. */
  interface Query {
    int ask(long size, @Nullable Pointer value, long @Nullable [] needed);
  }

  private Discovery() {}

  public static Found platforms() {
    // Without this, executors on one host race to unpack JOCL's native library to one path.
    System.getProperties().putIfAbsent("uniqueLibraryNames", "true");
    try {
      int[] count = new int[1];
      if (CL.clGetPlatformIDs(0, null, count) != CL.CL_SUCCESS || count[0] == 0) {
        return new Found(List.of(), "the OpenCL loader lists no platform");
      }
      cl_platform_id[] ids = new cl_platform_id[count[0]];
      Status.check("clGetPlatformIDs", CL.clGetPlatformIDs(ids.length, ids, null));
      return new Found(Arrays.stream(ids).map(Platform::new).toList(), "");
    } catch (LinkageError | RuntimeException e) {
      return new Found(List.of(), "no OpenCL library could be loaded");
    }
  }

  static String text(Query query) {
    long[] size = new long[1];
    Status.check("information query", query.ask(0, null, size));
    byte[] bytes = new byte[(int) size[0] + 1];
    Status.check("information query", query.ask(bytes.length, Pointer.to(bytes), null));
    return new String(bytes, StandardCharsets.UTF_8).trim();
  }
}
