package io.sparktensor.gpu.search;

import java.lang.reflect.Constructor;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.codehaus.commons.compiler.CompileException;
import org.codehaus.janino.SimpleCompiler;
import org.jspecify.annotations.Nullable;

/**
 * Makes panels that keep their sums in registers, with the JDK's Vector API. That is in a module
 * which Spark 4's launcher adds, so the class is compiled here, where the module is present.
 */
final class VectorPanels {
  private static final String SOURCE =
      """
      import jdk.incubator.vector.*;
      public final class GeneratedPanel extends %1$s {
        static final VectorSpecies S = FloatVector.SPECIES_PREFERRED;
        static final int N = S.length();
        // A processor with narrower vectors may lack the instruction, and then it takes microseconds.
        static final boolean FUSED = N >= 8;
        private final int depth;
        private final float[] elements;
        public GeneratedPanel(int depth) { this.depth = depth; elements = new float[depth * 2 * N]; }
        public int width() { return 2 * N; }
        public void set(int query, int element, float value) { elements[element * 2 * N + query] = value; }
        static FloatVector add(FloatVector a, FloatVector b, FloatVector sum) {
          return FUSED ? a.fma(b, sum) : a.mul(b).add(sum);
        }
        public boolean multiply(float[] stored, int start, float[] products) {
          float[] elements = this.elements;
          int depth = this.depth;
          %2$s
          for (int i = 0; i < depth; i++) {
            FloatVector a = FloatVector.fromArray(S, elements, i * 2 * N);
            FloatVector b = FloatVector.fromArray(S, elements, i * 2 * N + N);
            %3$s
          }
          FloatVector most = a0;
          %4$s
          if (!most.compare(VectorOperators.GE, 0f).anyTrue()) return false;
          %5$s
          return true;
        }
      }
      """;

  private static final @Nullable Constructor<? extends Panel> CONSTRUCTOR =
      ModuleLayer.boot().findModule("jdk.incubator.vector").isPresent() ? compile() : null;

  private VectorPanels() {}

  static boolean isAvailable() {
    return CONSTRUCTOR != null;
  }

  static Panel create(int depth) {
    try {
      return Objects.requireNonNull(CONSTRUCTOR).newInstance(depth);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }

  private static Constructor<? extends Panel> compile() {
    SimpleCompiler compiler = new SimpleCompiler();
    compiler.setParentClassLoader(Panel.class.getClassLoader());
    try {
      compiler.cook(
          SOURCE.formatted(
              Panel.class.getName(),
              forEachRow(
                  "FloatVector a# = FloatVector.zero(S), b# = a#; int start# = start + # * depth;"),
              forEachRow(
                  "FloatVector x# = FloatVector.broadcast(S, stored[start# + i]); a# = add(a, x#, a#); b# = add(b, x#, b#);"),
              forEachRow("most = most.max(a#).max(b#);"),
              forEachRow(
                  "a#.intoArray(products, # * 2 * N); b#.intoArray(products, # * 2 * N + N);")));
      return compiler
          .getClassLoader()
          .loadClass("GeneratedPanel")
          .asSubclass(Panel.class)
          .getConstructor(int.class);
    } catch (CompileException | ReflectiveOperationException e) {
      throw new IllegalStateException("the search's generated Java did not compile", e);
    }
  }

  private static String forEachRow(String statement) {
    return IntStream.range(0, Panel.ROWS)
        .mapToObj(row -> statement.replace("#", Integer.toString(row)))
        .collect(Collectors.joining("\n"));
  }
}
