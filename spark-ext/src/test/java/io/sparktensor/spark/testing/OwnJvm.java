package io.sparktensor.spark.testing;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Starts a JVM for a test that cannot use the shared Spark. */
public final class OwnJvm {
  private OwnJvm() {}

  /** The process has this one's class path and what Spark needs, and prints to one stream. */
  public static ProcessBuilder command(List<String> options, Class<?> main, String... arguments) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(options);
    command.add("@" + Path.of(System.getProperty("project.root", ".."), "conf", "jvm.options"));
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
    command.addAll(List.of(arguments));
    return new ProcessBuilder(command).redirectErrorStream(true);
  }
}
