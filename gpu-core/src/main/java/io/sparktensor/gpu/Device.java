package io.sparktensor.gpu;

/** Something that tensors are computed on. */
public record Device(String name, String platform, Kind kind) {
  /** What sort of device it is. */
  public enum Kind {
    /** An OpenCL GPU or accelerator. */
    GPU,
    /** An OpenCL device that is the host's processor. */
    CPU,
    /** Generated Java, which needs nothing installed. */
    JVM
  }
}
