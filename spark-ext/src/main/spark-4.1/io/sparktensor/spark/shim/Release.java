package io.sparktensor.spark.shim;

import org.apache.spark.sql.catalyst.FunctionIdentifier;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.jspecify.annotations.Nullable;

/** The release of Spark that this build is for, and what differs in it alone. */
public final class Release {
  static final String SPARK = "4.1";

  private Release() {}

  /** Returns the key of a function in a registry. */
  public static FunctionIdentifier functionName(String name) {
    return new FunctionIdentifier(name);
  }

  /** This release has no such join. */
  public static @Nullable NearestBy nearestBy(LogicalPlan plan) {
    return null;
  }
}
