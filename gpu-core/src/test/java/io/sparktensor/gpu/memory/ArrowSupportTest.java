package io.sparktensor.gpu.memory;

import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.gpu.Engine;
import io.sparktensor.gpu.testing.Jvms;
import org.junit.jupiter.api.Test;

/** {@code .ci/versions} has the Arrow that is too old for its Java. */
class ArrowSupportTest {
  /** Starts as a driver does, and then computes as two tasks do. */
  static final class User {
    private User() {}

    public static void main(String[] arguments) {
      ArrowSupport.checkJavaVersion();
      for (int task = 0; task < 2; task++) {
        try {
          Engine.on("jvm");
        } catch (IllegalStateException e) {
          System.out.println("refused: " + e.getMessage());
        }
      }
    }
  }

  @Test
  void aJvmWithoutTheOptionsStartsAndEachComputationNamesThem() throws Exception {
    ProcessBuilder command = Jvms.command(System.getProperty("java.class.path"), User.class);
    command.command().removeIf(option -> option.startsWith("--add-opens"));
    Jvms.Ended user = Jvms.run(command);
    assertThat(user.status()).as(user.output()).isZero();
    assertThat(user.output().lines().filter(line -> line.startsWith("refused: ")))
        .hasSize(2)
        .allMatch(line -> line.contains("conf/jvm.options"));
  }
}
