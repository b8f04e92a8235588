package io.sparktensor.gpu.aggregate;

import io.sparktensor.kernels.DType;
import java.nio.ByteBuffer;
import java.util.function.IntToLongFunction;

/** The summary of {@code tensor_count_agg}, which needs only what every summary keeps. */
final class CountSummary extends Summary {
  CountSummary(Statistic statistic, int size) {
    super(statistic, size);
  }

  @Override
  void fold(DType dtype, ByteBuffer row) {}

  @Override
  void fold(Partial partial) {}

  @Override
  void fold(Summary other) {}

  @Override
  DType resultType() {
    return DType.INT64;
  }

  @Override
  IntToLongFunction results(DType dtype) {
    return this::count;
  }
}
