package io.sparktensor.gpu.memory;

/** Native host memory, and how to free it. */
public record HostSlab(long address, Runnable free) {}
