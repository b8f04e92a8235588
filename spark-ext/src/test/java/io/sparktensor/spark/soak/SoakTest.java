package io.sparktensor.spark.soak;

import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.gpu.runtime.Devices;
import io.sparktensor.spark.testing.Needs;
import io.sparktensor.spark.testing.OwnJvm;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** The properties {@code soak.queries} and {@code soak.device} make it long, or put it on a GPU. */
@EnabledOnOs(OS.LINUX)
@Tag("slow")
class SoakTest {
  @Test
  void memoryStaysFlatUnderMixedAndCancelledQueries(@TempDir Path folder) throws Exception {
    Needs.openCl();
    Process soak =
        OwnJvm.command(
                // With the heap all resident from the start, any growth is outside it.
                List.of(
                    "-Xms1g",
                    "-Xmx1g",
                    "-XX:+AlwaysPreTouch",
                    "-XX:TieredStopAtLevel=1",
                    "-XX:ReservedCodeCacheSize=256m"),
                Soak.class,
                System.getProperty("soak.device", Devices.OPENCL_AS_GPU),
                System.getProperty("soak.queries", "200"),
                folder.toString())
            .start();
    try {
      List<String> output = new ArrayList<>();
      soak.inputReader(StandardCharsets.UTF_8)
          .lines()
          .forEach(
              line -> {
                System.out.println(line);
                output.add(line);
              });
      assertThat(soak.waitFor()).as(String.join("\n", output)).isZero();
    } finally {
      soak.destroyForcibly();
    }
  }
}
