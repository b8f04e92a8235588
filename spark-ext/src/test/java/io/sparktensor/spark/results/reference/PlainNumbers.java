package io.sparktensor.spark.results.reference;

import java.util.List;

/** A literal such as {@code array(0.485, 0.456)}: Integers or BigDecimals, which are weak. */
public record PlainNumbers(List<? extends Number> values) {}
