package io.sparktensor.spark.catalyst.aggregate;

import java.util.EnumSet;
import java.util.Locale;
import java.util.Set;

/** What an aggregate computes of each element, with the arguments that a whole group shares. */
public record Statistic(Kind kind, long ddof, boolean skipNan) {
  /** The aggregates whose state does not grow with the rows. */
  public enum Kind {
    SUM,
    MEAN,
    MIN,
    MAX,
    COUNT,
    VAR,
    STD;

    private final String function = "tensor_" + name().toLowerCase(Locale.ROOT) + "_agg";

    public static Kind of(String function) {
      for (Kind kind : values()) {
        if (kind.function.equals(function)) {
          return kind;
        }
      }
      throw new IllegalArgumentException(function + " is not a statistic");
    }

    String function() {
      return function;
    }
  }

  /** Returns what the device must compute of some rows. */
  public Set<Part> parts() {
    Set<Part> parts =
        switch (kind) {
          case SUM -> EnumSet.of(Part.TOTAL, Part.WRAPPED);
          case MEAN -> EnumSet.of(Part.TOTAL);
          case MIN -> EnumSet.of(Part.LEAST);
          case MAX -> EnumSet.of(Part.GREATEST);
          case COUNT -> EnumSet.of(Part.PRESENT);
          case VAR, STD -> EnumSet.of(Part.TOTAL, Part.SQUARES, Part.RESIDUAL);
        };
    if (counts()) {
      parts.add(Part.PRESENT);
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
      case SUM, MEAN -> new Totals(this, size);
      case MIN, MAX -> new Extremes(this, size);
      case COUNT -> new Counts(this, size);
      case VAR, STD -> new Moments(this, size);
    };
  }
}
