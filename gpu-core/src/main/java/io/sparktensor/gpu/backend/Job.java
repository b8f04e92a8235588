package io.sparktensor.gpu.backend;

import java.util.List;
import org.apache.arrow.memory.ArrowBuf;

/** Kernels to run in order, and the memory that they use. */
public record Job(List<Buffer> buffers, List<Launch> launches) {
  /** Memory that kernels use. */
  public sealed interface Buffer {
    long bytes();
  }

  /** Host memory that kernels read. */
  public record Read(ArrowBuf host, long start, long bytes) implements Buffer {}

  /** Memory that kernels fill, of which the host wants the first {@code wanted} bytes. */
  public record Write(ArrowBuf host, long bytes, long wanted) implements Buffer {}

  /** Memory that is on the device already, so that the job needs none for it. */
  public record Kept(Backend.Resident resident) implements Buffer {
    @Override
    public long bytes() {
      return 0;
    }
  }

  /** Memory that only kernels see. */
  public record Scratch(long bytes) implements Buffer {}

  /**
   * One kernel on some rows.
   *
   * @param table which buffer is the row table
   * @param base the word of the table where the rows' entries start
   * @param buffers which buffer each of the kernel's regions is in
   */
  public record Launch(
      Backend.Executable executable,
      int kernel,
      int table,
      int base,
      int rows,
      int items,
      List<Integer> buffers) {}
}
