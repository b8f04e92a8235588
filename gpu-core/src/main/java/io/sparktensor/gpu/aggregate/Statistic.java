package io.sparktensor.gpu.aggregate;

import io.sparktensor.kernels.functions.Implementation;
import java.util.EnumSet;
import java.util.Set;

/** What an aggregate computes of each element, with the arguments that a whole group shares. */
public record Statistic(Implementation.Aggregate kind, long ddof, boolean skipNan) {
  /** Returns what the device must compute of some rows. */
  public Set<PartialKind> parts() {
    Set<PartialKind> parts =
        switch (kind) {
          case SUM -> EnumSet.of(PartialKind.TOTAL, PartialKind.WRAPPED);
          case MEAN -> EnumSet.of(PartialKind.TOTAL);
          case MIN -> EnumSet.of(PartialKind.LEAST);
          case MAX -> EnumSet.of(PartialKind.GREATEST);
          case COUNT -> EnumSet.of(PartialKind.PRESENT);
          case VAR, STD -> EnumSet.of(PartialKind.TOTAL, PartialKind.SQUARES, PartialKind.RESIDUAL);
        };
    if (counts()) {
      parts.add(PartialKind.PRESENT);
    }
    return parts;
  }

  /** Tells whether each element needs a count of its own. */
  boolean counts() {
    return switch (kind) {
      case COUNT -> true;
      case MEAN, VAR, STD -> skipNan;
      case SUM, MIN, MAX -> false;
    };
  }

  /** Returns what a summary keeps of each element. */
  int bytesPerElement() {
    int numbers =
        switch (kind) {
          case COUNT -> 0;
          case MIN, MAX -> 1;
          case MEAN -> 2;
          case SUM, VAR, STD -> 3;
        };
    return Long.BYTES * (numbers + (counts() ? 1 : 0));
  }

  Summary newSummary(int size) {
    return switch (kind) {
      case SUM, MEAN -> new SumSummary(this, size);
      case MIN, MAX -> new MinMaxSummary(this, size);
      case COUNT -> new Summary(this, size);
      case VAR, STD -> new MomentSummary(this, size);
    };
  }
}
