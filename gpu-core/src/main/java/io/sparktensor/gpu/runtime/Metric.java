package io.sparktensor.gpu.runtime;

/** What a run counts. */
public enum Metric {
  BATCHES,
  RETRIES,
  KERNEL_LAUNCHES,
  PROGRAM_BUILDS,
  BUILD_NANOS,
  UPLOAD_BYTES,
  UPLOAD_NANOS,
  KERNEL_NANOS,
  DOWNLOAD_BYTES,
  DOWNLOAD_NANOS
}
