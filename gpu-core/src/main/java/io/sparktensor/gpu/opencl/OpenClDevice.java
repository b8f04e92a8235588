package io.sparktensor.gpu.opencl;

import io.sparktensor.gpu.backend.DeviceInfo;
import io.sparktensor.kernels.schedule.Schedule;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.UUID;
import org.jocl.CL;
import org.jocl.cl_device_id;
import org.jocl.cl_platform_id;
import org.jspecify.annotations.Nullable;

/** An OpenCL device, asked about itself once. */
public final class OpenClDevice {
  /** The queries of cl_khr_device_uuid, cl_khr_pci_bus_info and cl_amd_device_attribute_query. */
  private static final int UUID_QUERY = 0x106A;

  private static final int PCI_QUERY = 0x410F;
  private static final int AMD_TOPOLOGY_QUERY = 0x4037;

  /** Of cl_nv_device_attribute_query. */
  private static final int COMPUTE_CAPABILITY_QUERY = 0x4000;

  /** The instructions of {@code tensor_cores.cl} came with Ampere. */
  private static final int TENSOR_CORE_CAPABILITY = 8;

  final cl_platform_id platform;
  final cl_device_id id;
  final boolean dividesExactly;
  final boolean hasTensorCores;
  private final DeviceInfo listing;

  OpenClDevice(cl_platform_id platform, String platformName, cl_device_id id) {
    this.platform = platform;
    this.id = id;
    List<String> extensions = List.of(Driver.text(ask(CL.CL_DEVICE_EXTENSIONS)).split(" +", -1));
    boolean isGpu = (number(CL.CL_DEVICE_TYPE) & CL.CL_DEVICE_TYPE_CPU) == 0;
    long floats = number(CL.CL_DEVICE_SINGLE_FP_CONFIG);
    dividesExactly = (floats & CL.CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
    hasTensorCores =
        extensions.contains("cl_nv_device_attribute_query")
            && words(COMPUTE_CAPABILITY_QUERY).getInt() >= TENSOR_CORE_CAPABILITY;
    listing =
        new DeviceInfo(
            Driver.text(ask(CL.CL_DEVICE_NAME)),
            platformName,
            isGpu,
            number(CL.CL_DEVICE_GLOBAL_MEM_SIZE),
            sharesHostMemory(),
            isGpu && extensions.contains("cl_khr_device_uuid") ? uuid() : null,
            isGpu ? pciAddress(extensions) : null,
            unsuitable(extensions, floats, isGpu));
  }

  public DeviceInfo listing() {
    return listing;
  }

  private @Nullable String unsuitable(List<String> extensions, long floats, boolean isGpu) {
    if (!extensions.contains("cl_khr_fp64")) {
      return "it lacks fp64";
    }
    if ((floats & CL.CL_FP_DENORM) == 0) {
      return "it flushes tiny floats to zero";
    }
    if (isGpu && number(CL.CL_DEVICE_MAX_WORK_GROUP_SIZE) < Schedule.GROUP_SIZE) {
      return "its work-groups are smaller than " + Schedule.GROUP_SIZE;
    }
    return null;
  }

  /** OpenCL 2.0 deprecates this query but has no other, and the vendors' drivers all answer it. */
  @SuppressWarnings("deprecation")
  private boolean sharesHostMemory() {
    return words(CL.CL_DEVICE_HOST_UNIFIED_MEMORY).getInt() != 0;
  }

  private String uuid() {
    ByteBuffer bytes = ByteBuffer.wrap(ask(UUID_QUERY));
    return "GPU-" + new UUID(bytes.getLong(), bytes.getLong());
  }

  private @Nullable String pciAddress(List<String> extensions) {
    if (extensions.contains("cl_khr_pci_bus_info")) {
      ByteBuffer info = words(PCI_QUERY);
      return "%04x:%02x:%02x.%x"
          .formatted(info.getInt(), info.getInt(), info.getInt(), info.getInt());
    }
    if (extensions.contains("cl_amd_device_attribute_query")) {
      byte[] topology = ask(AMD_TOPOLOGY_QUERY);
      return "%02x:%02x.%x".formatted(topology[21], topology[22], topology[23]);
    }
    return null;
  }

  private long number(int what) {
    return words(what).getLong();
  }

  private ByteBuffer words(int what) {
    return ByteBuffer.wrap(ask(what)).order(ByteOrder.nativeOrder());
  }

  private byte[] ask(int what) {
    return new Driver()
        .bytes(
            "clGetDeviceInfo",
            (size, value, needed) -> CL.clGetDeviceInfo(id, what, size, value, needed));
  }
}
