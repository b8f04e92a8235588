package io.sparktensor.spark;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sparktensor.kernels.functions.Catalog;
import io.sparktensor.kernels.functions.Declaration;
import io.sparktensor.kernels.functions.Parameter;
import io.sparktensor.spark.settings.Setting;
import io.sparktensor.spark.settings.Settings;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** Prints the generated pages and holds the committed ones to them. */
class GeneratedDocsTest {
  private static final String COMMAND =
      "mvn -pl spark-ext -am test -Dtest=GeneratedDocsTest -Ddocs.write=true";

  private static final String NOTICE =
      "<!-- Generated. Change the declarations, then run: " + COMMAND + " -->\n";

  @Test
  void settingsPageIsCurrent() throws IOException {
    StringBuilder page =
        new StringBuilder(
            """
            # Settings

            Set these with `--conf`. A session can change its own with `spark.conf().set(...)` or `SET`; the
            application's are fixed when it starts. A value that is not valid fails the query.
            [Limits](limits.md) lists what cannot be set.

            | setting | holds for the | default | values | meaning |
            |---|---|---|---|---|
            """);
    for (Setting<?> setting : Settings.all()) {
      if (!setting.isInternal()) {
        page.append(
            "| `%s` | %s | `%s` | %s | %s |\n"
                .formatted(
                    setting.key(),
                    setting.reach().name().toLowerCase(Locale.ROOT),
                    setting.defaultValue(),
                    setting.type(),
                    setting.doc()));
      }
    }
    check("settings.md", page);
  }

  @Test
  void functionsPageIsCurrent() throws IOException {
    StringBuilder page = new StringBuilder(resource("functions-introduction.md"));
    page.append("\n## Reference\n\n");
    page.append(
        Catalog.all().stream()
            .map(function -> "[`%s`](#%s)".formatted(function.name(), function.name()))
            .collect(Collectors.joining(",\n", "", "\n")));
    for (Declaration function : Catalog.all()) {
      page.append(
          "\n### %s\n\n`%s`\n\n%s\n\n```sql\nSELECT %s;\n-- %s\n```\n"
              .formatted(
                  function.name(),
                  function.signature(),
                  function.doc(),
                  function.example(),
                  function.exampleResult()));
    }
    check("functions.md", page);
  }

  /** The Python package's functions are generated from this file. */
  @Test
  void declarationsForPythonAreCurrent() throws IOException {
    ObjectMapper json = new ObjectMapper();
    StringJoiner lines = new StringJoiner("\n", "", "\n");
    for (Declaration function : Catalog.all()) {
      ObjectNode entry = json.createObjectNode().put("name", function.name());
      entry.put("fuses", function.fuses()).put("doc", function.doc());
      entry.put("example", function.example()).put("result", function.exampleResult());
      ArrayNode parameters = entry.putArray("parameters");
      for (Parameter<?> parameter : function.parameters()) {
        ObjectNode own = parameters.addObject().put("name", parameter.name());
        own.put("kind", parameter.kind().name());
        if (parameter.alias() != null) {
          own.put("alias", parameter.alias());
        }
        if (parameter.isOptional()) {
          own.putPOJO("default", parameter.defaultValue());
        }
      }
      lines.add(json.writeValueAsString(entry));
    }
    checkFile("spark-ext/python/declarations.jsonl", lines.toString());
  }

  private static String resource(String name) throws IOException {
    try (InputStream text = GeneratedDocsTest.class.getResourceAsStream("/docs/" + name)) {
      return new String(text.readAllBytes(), StandardCharsets.UTF_8).replace("\r\n", "\n");
    }
  }

  private static void check(String name, CharSequence page) throws IOException {
    checkFile("docs/" + name, NOTICE + page);
  }

  private static void checkFile(String name, String content) throws IOException {
    Path file = Path.of(System.getProperty("project.root", ".."), name);
    if (Boolean.getBoolean("docs.write")) {
      Files.writeString(file, content);
    }
    assertThat(file).as("%s is stale; run %s", name, COMMAND).hasContent(content);
  }
}
