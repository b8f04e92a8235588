package io.sparktensor.spark.shim;

import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** The parts of Spark 4.2's {@code JOIN ... NEAREST k BY}, whose class other versions lack. */
public record NearestBy(
    LogicalPlan left,
    LogicalPlan right,
    boolean isOuter,
    int k,
    Expression score,
    boolean isDistance) {}
