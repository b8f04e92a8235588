package io.sparktensor.spark.shim;

import org.apache.spark.sql.catalyst.FunctionIdentifier;
import org.apache.spark.sql.catalyst.plans.LeftOuter$;
import org.apache.spark.sql.catalyst.plans.NearestByDistance$;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.NearestByJoin;
import org.jspecify.annotations.Nullable;
import scala.Option;

/** The release of Spark that this build is for, and what differs in it alone. */
public final class Release {
  static final String SPARK = "4.2";

  private Release() {}

  /** Returns the key of a function in a registry. */
  public static FunctionIdentifier functionName(String name) {
    return new FunctionIdentifier(name, Option.apply("builtin"), Option.apply("system"));
  }

  /** Returns null for any other node. */
  public static @Nullable NearestBy nearestBy(LogicalPlan plan) {
    return plan instanceof NearestByJoin join
        ? new NearestBy(
            join.left(),
            join.right(),
            join.joinType().equals(LeftOuter$.MODULE$),
            join.numResults(),
            join.rankingExpression(),
            join.direction().equals(NearestByDistance$.MODULE$))
        : null;
  }
}
