package io.sparktensor.examples;

import static com.tngtech.archunit.base.DescribedPredicate.alwaysTrue;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.belongToAnyOf;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.sparktensor.gpu.Device;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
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
  void onlyTheOpenClPackageAndTurboJpegCallNativeCode() {
    noClasses()
        .that()
        .resideOutsideOfPackage("io.sparktensor.gpu.opencl")
        .and()
        .haveNameNotMatching(".*\\.format\\.image\\.TurboJpeg(\\$.*)?")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("org.jocl..", "com.sun.jna..")
        .check(CODE);
  }

  @Test
  void examplesUseOnlyThePublicPackages() {
    noClasses()
        .that()
        .resideInAPackage(EXAMPLES)
        .and()
        // The public API cannot time a kernel apart from its transfers.
        .resideOutsideOfPackage("io.sparktensor.examples.kernels")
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
  @ValueSource(strings = {KERNELS, GPU_CORE})
  void aModulesPackagesHaveNoCycles(String module) {
    slices()
        .matching("io.sparktensor.(**)")
        .should()
        .beFreeOfCycles()
        // Device is a plain value. It is public, so it sits beside the Engine that uses the rest.
        .ignoreDependency(alwaysTrue(), belongToAnyOf(Device.class))
        .check(CODE.that(resideInAPackage(module)));
  }
}
