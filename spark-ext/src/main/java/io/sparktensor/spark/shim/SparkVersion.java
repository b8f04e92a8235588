package io.sparktensor.spark.shim;

import io.sparktensor.gpu.memory.ArrowSupport;
import java.util.Map;
import org.apache.spark.package$;
import scala.util.Properties;

/**
 * Refuses a Spark that this jar was not built for, or whose Arrow cannot run on this Java. It must
 * use nothing that any version lacks, and throw no linkage error: Spark only logs some of those
 * from an extension, and goes on without it.
 */
public final class SparkVersion {
  /** Each version of Spark that has a jar, with its Scala. */
  private static final Map<String, String> SCALA_OF =
      Map.of("3.5", "2.12", "4.0", "2.13", "4.1", "2.13", "4.2", "2.13");

  /** The version whose jar has no suffix and needs no profile. */
  private static final String DEFAULT = "4.1";

  private SparkVersion() {}

  public static void check() {
    if (!minor(spark()).equals(Release.SPARK)
        || !minor(scala()).equals(SCALA_OF.get(Release.SPARK))) {
      throw mismatch();
    }
    ArrowSupport.checkJavaVersion();
  }

  static IllegalStateException mismatch() {
    return new IllegalStateException(
        "this spark-tensor jar is for Spark %s (Scala %s), but this is Spark %s (Scala %s); %s"
            .formatted(
                Release.SPARK,
                SCALA_OF.get(Release.SPARK),
                spark(),
                scala(),
                advice(minor(spark()), minor(scala()))));
  }

  static String advice(String spark, String scala) {
    if (!scala.equals(SCALA_OF.get(spark))) {
      return "there are jars only for Spark 3.5 with Scala 2.12, and for Spark 4.0, 4.1 and 4.2";
    }
    String release = SparkVersion.class.getPackage().getImplementationVersion();
    String version =
        (release == null ? "VERSION" : release) + (spark.equals(DEFAULT) ? "" : "-spark" + spark);
    return "use spark-tensor-%s.jar, or --packages io.sparktensor:spark-tensor:%s"
        .formatted(version, version);
  }

  private static String spark() {
    return package$.MODULE$.SPARK_VERSION();
  }

  private static String scala() {
    return Properties.versionNumberString();
  }

  /** Vendors add to the end, as in 3.5.1-amzn-0. */
  static String minor(String version) {
    return version.replaceFirst("^(\\d+\\.\\d+).*", "$1");
  }
}
