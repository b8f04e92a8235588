package io.sparktensor.spark;

import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.kernels.functions.Catalog;
import io.sparktensor.kernels.functions.Declaration;
import io.sparktensor.kernels.functions.Parameter;
import io.sparktensor.spark.settings.Setting;
import io.sparktensor.spark.settings.Settings;
import io.sparktensor.spark.testing.TestSpark;
import java.io.IOException;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.spark.sql.types.StructField;
import org.junit.jupiter.api.Test;

/** Holds the public API to the lists in {@code docs/api/}, which only ever grow. */
class PublicApiTest {
  private static final String COMMAND =
      "mvn -pl spark-ext -am test -Dtest=PublicApiTest -Dapi.record=true";

  private static final Path ROOT = Path.of(System.getProperty("project.root", ".."));

  private static final Map<String, String> ROOT_PACKAGES =
      Map.of(
          "kernels", "io.sparktensor.kernels",
          "gpu-core", "io.sparktensor.gpu",
          "spark-ext", "io.sparktensor.spark");

  private final Set<String> present = new TreeSet<>();

  @Test
  void javaClasses() throws IOException, ClassNotFoundException {
    for (Map.Entry<String, String> module : ROOT_PACKAGES.entrySet()) {
      Path sources = ROOT.resolve(module.getKey()).resolve("src/main/java");
      try (Stream<Path> files = Files.list(sources.resolve(module.getValue().replace('.', '/')))) {
        for (String name : files.map(file -> file.getFileName().toString()).toList()) {
          if (name.matches("\\w+\\.java")) {
            describe(Class.forName(module.getValue() + "." + name.replace(".java", "")));
          }
        }
      }
    }
    check("java.txt");
  }

  private void describe(Class<?> type) {
    if (!isVisible(type.getModifiers())) {
      return;
    }
    String prefix = type.getName() + ": ";
    present.add(prefix + type.toGenericString());
    for (Class<?> heir = type;
        heir.getSuperclass() != null && heir.getSuperclass() != Object.class;
        heir = heir.getSuperclass()) {
      present.add(prefix + "extends " + heir.getGenericSuperclass().getTypeName());
    }
    for (Type implemented : type.getGenericInterfaces()) {
      present.add(prefix + "implements " + implemented.getTypeName());
    }
    Stream.<Member[]>of(
            type.getDeclaredFields(), type.getDeclaredConstructors(), type.getDeclaredMethods())
        .flatMap(Arrays::stream)
        .filter(member -> isVisible(member.getModifiers()) && !member.isSynthetic())
        .map(
            member ->
                member instanceof Field field
                    ? field.toGenericString()
                    : ((Executable) member).toGenericString())
        .forEach(member -> present.add(prefix + member.replace(type.getName() + ".", "")));
    Arrays.stream(type.getDeclaredClasses()).forEach(this::describe);
  }

  private static boolean isVisible(int modifiers) {
    return Modifier.isPublic(modifiers) || Modifier.isProtected(modifiers);
  }

  /** Each parameter has a line, so that a new optional one adds a line and changes none. */
  @Test
  void sqlFunctions() throws IOException {
    for (Declaration function : Catalog.all()) {
      List<Parameter<?>> parameters = function.parameters();
      long required = parameters.stream().filter(parameter -> !parameter.isOptional()).count();
      present.add(
          "%s requires %s, gives %s".formatted(function.name(), required, function.result()));
      for (int position = 0; position < parameters.size(); position++) {
        Parameter<?> parameter = parameters.get(position);
        String fallback = parameter.defaultValue() == null ? "" : " = " + parameter.defaultValue();
        present.add(
            "%s %s: %s %s%s"
                .formatted(
                    function.name(), position, parameter.name(), parameter.kind(), fallback));
      }
    }
    for (StructField column :
        TestSpark.session().sql("SELECT * FROM tensor_devices()").schema().fields()) {
      present.add("tensor_devices gives " + column.name() + " " + column.dataType().sql());
    }
    check("sql.txt");
  }

  @Test
  void settings() throws IOException {
    for (Setting<?> setting : Settings.all()) {
      if (!setting.isInternal()) {
        present.add(setting.key());
      }
    }
    check("settings.txt");
  }

  private void check(String name) throws IOException {
    Path baseline = ROOT.resolve("docs/api").resolve(name);
    List<String> recorded = Files.readAllLines(baseline);
    assertThat(recorded.stream().filter(line -> !present.contains(line)))
        .as("what docs/api/%s lists as released, but has been removed or changed", name)
        .isEmpty();
    if (Boolean.getBoolean("api.record")) {
      Files.writeString(baseline, String.join("\n", present) + "\n");
    } else {
      assertThat(present.stream().filter(line -> !recorded.contains(line)))
          .as("what is new; if it is to be public for good, run %s", COMMAND)
          .isEmpty();
    }
  }
}
