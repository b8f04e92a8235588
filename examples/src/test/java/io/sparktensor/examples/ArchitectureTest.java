package io.sparktensor.examples;

import static com.tngtech.archunit.base.DescribedPredicate.alwaysTrue;
import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.belongToAnyOf;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.sparktensor.gpu.Device;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The modules' arrows: examples, spark-ext, gpu-core, kernels, each using only those after it. */
class ArchitectureTest {
  private static final String KERNELS = "io.sparktensor.kernels..";
  private static final String GPU_CORE = "io.sparktensor.gpu..";
  private static final String SPARK_EXT = "io.sparktensor.spark..";
  private static final String EXAMPLES = "io.sparktensor.examples..";

  private static final JavaClasses CODE =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("io.sparktensor");

  @Test
  void kernelsUsesOnlyTheJdk() {
    classes()
        .that()
        .resideInAPackage(KERNELS)
        .should()
        .onlyDependOnClassesThat()
        .resideInAnyPackage(KERNELS, "java..", "sun.misc", "org.jspecify.annotations")
        .check(CODE);
  }

  @Test
  void nothingBelowSparkExtUsesSpark() {
    noClasses()
        .that()
        .resideInAnyPackage(KERNELS, GPU_CORE)
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(SPARK_EXT, "org.apache.spark..", "org.apache.hadoop..", "scala..")
        .check(CODE);
  }

  @Test
  void onlyTheOpenClPackageAndTwoClassesCallNativeCode() {
    noClasses()
        .that()
        .resideOutsideOfPackage("io.sparktensor.gpu.opencl")
        .and()
        .haveNameNotMatching(".*\\.(image\\.TurboJpeg|model\\.NativeSetup)(\\$.*)?")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("org.jocl..", "com.sun.jna..")
        .check(CODE);
  }

  @Test
  void oneClassUsesTheOptionalOnnxRuntime() {
    noClasses()
        .that()
        .haveNameNotMatching(".*\\.model\\.OnnxSession(\\$.*)?")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("ai.onnxruntime..")
        .check(CODE);
  }

  @Test
  void examplesUseOnlyThePublicPackages() {
    noClasses()
        .that()
        .resideInAPackage(EXAMPLES)
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "io.sparktensor.kernels.*..",
            "io.sparktensor.gpu.*..",
            "io.sparktensor.spark.*..",
            "org.apache.spark.sql.catalyst..",
            "org.apache.spark.sql.execution..")
        .check(CODE);
  }

  @ParameterizedTest
  @ValueSource(strings = {KERNELS, GPU_CORE, SPARK_EXT})
  void aModulesPackagesHaveNoCycles(String module) {
    slices()
        .matching("io.sparktensor.(**)")
        .should()
        .beFreeOfCycles()
        // Device is a plain value. It is public, so it sits beside the Engine that uses the rest.
        .ignoreDependency(alwaysTrue(), belongToAnyOf(Device.class))
        .check(CODE.that(resideInAPackage(module)));
  }

  @Test
  void formatsUseNothingOfSparks() {
    noClasses()
        .that()
        .resideInAPackage("io.sparktensor.spark.format..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("org.apache.spark..", "scala..", "io.sparktensor.spark.shim..")
        .check(CODE);
  }

  /**
   * Packages between two arrows are of one level. None may use the module's root, or a level before
   * its own.
   */
  @ParameterizedTest
  @CsvSource({
    "spark, install > rule > widerows > exec > source sink > expression > row > settings > shim > format",
    "gpu, diagnosis > runtime > step > aggregate image model npy search > opencl jvm choice backend batch memory bytes"
  })
  void packagesUseOnlyThoseBelowThem(String module, String order) {
    String root = "io.sparktensor." + module;
    List<String> above = new ArrayList<>(List.of(root));
    for (String level : order.split(" > ", -1)) {
      String[] packages =
          Stream.of(level.split(" ", -1))
              .map(name -> root + "." + name + "..")
              .toArray(String[]::new);
      noClasses()
          .that()
          .resideInAnyPackage(packages)
          .should()
          .dependOnClassesThat(
              resideInAnyPackage(above.toArray(String[]::new))
                  .and(not(belongToAnyOf(Device.class))))
          .check(CODE);
      above.addAll(List.of(packages));
    }
    classes()
        .that()
        .resideInAPackage(root + "..")
        .should()
        .resideInAnyPackage(above.toArray(String[]::new))
        .check(CODE);
  }
}
