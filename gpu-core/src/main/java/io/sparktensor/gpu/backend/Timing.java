package io.sparktensor.gpu.backend;

/** What one job cost, by the device's clock. A device that works in place moves no bytes. */
public record Timing(
    long uploadBytes, long uploadNanos, long kernelNanos, long downloadBytes, long downloadNanos) {}
