package io.sparktensor.spark.shim;

import org.apache.spark.sql.catalyst.FunctionIdentifier;
import scala.Option;

/** The release of Spark that this build is for, and how it names functions. */
public final class Release {
  static final String SPARK = "4.2";

  private Release() {}

  /** Returns the key of a function in a registry. */
  public static FunctionIdentifier functionName(String name) {
    return new FunctionIdentifier(name, Option.apply("builtin"), Option.apply("system"));
  }
}
