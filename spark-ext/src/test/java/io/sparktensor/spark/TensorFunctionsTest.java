package io.sparktensor.spark;

import static io.sparktensor.spark.TensorFunctions.named;
import static io.sparktensor.spark.TensorFunctions.tensor;
import static io.sparktensor.spark.TensorFunctions.tensor_add;
import static io.sparktensor.spark.TensorFunctions.tensor_argmax;
import static io.sparktensor.spark.TensorFunctions.tensor_bincount;
import static io.sparktensor.spark.TensorFunctions.tensor_cast;
import static io.sparktensor.spark.TensorFunctions.tensor_flip;
import static io.sparktensor.spark.TensorFunctions.tensor_mul;
import static io.sparktensor.spark.TensorFunctions.tensor_normalize;
import static io.sparktensor.spark.TensorFunctions.tensor_pad;
import static io.sparktensor.spark.TensorFunctions.tensor_reshape;
import static io.sparktensor.spark.TensorFunctions.tensor_slice;
import static io.sparktensor.spark.TensorFunctions.tensor_sum;
import static io.sparktensor.spark.TensorFunctions.tensor_var;
import static org.apache.spark.sql.functions.call_function;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.functions.Catalog;
import io.sparktensor.kernels.functions.Declaration;
import io.sparktensor.kernels.functions.Parameter;
import io.sparktensor.spark.testing.TestSpark;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BinaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Row;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;

class TensorFunctionsTest {
  @Test
  void everyDeclarationIsBoundAndEveryParameterReachable() throws ReflectiveOperationException {
    Map<String, Method> methods =
        Arrays.stream(TensorFunctions.class.getDeclaredMethods())
            .filter(method -> Modifier.isPublic(method.getModifiers()))
            .filter(method -> method.getReturnType() == Column.class)
            .collect(
                Collectors.toMap(
                    Method::getName,
                    method -> method,
                    BinaryOperator.maxBy(Comparator.comparing(Method::getParameterCount))));
    assertThat(methods).containsOnlyKeys(Catalog.all().stream().map(Declaration::name).toList());

    for (Declaration function : Catalog.all()) {
      Column[] columns =
          function.parameters().stream().map(each -> col(each.name())).toArray(Column[]::new);
      List<Object> required = new ArrayList<>();
      List<Object> inOrder = new ArrayList<>();
      List<Object> byName = new ArrayList<>();
      for (Parameter<?> parameter : function.parameters()) {
        (parameter.isOptional() ? inOrder : required).add(col(parameter.name()));
        if (parameter.isOptional()) {
          byName.add(0, named(parameter.name(), col(parameter.name())));
        }
      }
      for (List<Object> optional : List.of(inOrder, byName)) {
        List<Object> arguments = new ArrayList<>(required);
        if (!optional.isEmpty()) {
          arguments.add(optional.toArray());
        }
        assertThat(methods.get(function.name()).invoke(null, arguments.toArray()))
            .hasToString(call_function(function.name(), columns).toString());
      }
    }
  }

  @Test
  void everyExampleGivesItsResult() {
    List<Declaration> functions = Catalog.all();
    Row results =
        TestSpark.on("jvm")
            .sql(
                functions.stream()
                    .map(function -> "CAST(" + function.example() + " AS STRING)")
                    .collect(Collectors.joining(", ", "SELECT ", "")))
            .first();

    SoftAssertions softly = new SoftAssertions();
    for (int i = 0; i < functions.size(); i++) {
      softly
          .assertThat(results.getString(i))
          .as(functions.get(i).example())
          .isEqualTo(functions.get(i).exampleResult());
    }
    softly.assertAll();
  }

  @Test
  void javaValuesAreArguments() {
    Column t = col("t");
    Map<Column, String> expected = new LinkedHashMap<>();
    expected.put(
        tensor_normalize(t, new double[] {1, 2}, List.of(2.0, 4.0)),
        "float32[2, 2] [[0.0, 0.0], [1.0, 0.5]]");
    expected.put(tensor_mul(t, new double[] {0.5, 2}), "float32[2, 2] [[0.5, 4.0], [1.5, 8.0]]");
    expected.put(
        tensor_add(Tensor.of(new double[] {1}), t), "float64[2, 2] [[2.0, 3.0], [4.0, 5.0]]");
    expected.put(tensor_sum(t, 0), "float32[2] [4.0, 6.0]");
    expected.put(tensor_sum(t, new int[0]), "float32[2, 2] [[1.0, 2.0], [3.0, 4.0]]");
    expected.put(tensor_sum(t, named("keepdims", true)), "float32[1, 1] [[10.0]]");
    expected.put(tensor_var(t, new int[] {0}, named("ddof", 1)), "float32[2] [2.0, 2.0]");
    expected.put(tensor_argmax(t, named("keepdims", true)), "int64[1, 1] [[3]]");
    expected.put(
        tensor_flip(t, (Object[]) new Integer[] {0, 1}), "float32[2, 2] [[4.0, 3.0], [2.0, 1.0]]");
    expected.put(
        tensor_pad(t, new int[][] {{0, 1}}, named("axes", 1), named("value", 9)),
        "float32[2, 3] [[1.0, 2.0, 9.0], [3.0, 4.0, 9.0]]");
    expected.put(
        tensor_slice(t, new long[] {1}, new long[] {0}, named("steps", -1)),
        "float32[1, 2] [[3.0, 4.0]]");
    expected.put(tensor_cast(tensor_reshape(t, -1), DType.UINT8), "uint8[4] [1, 2, 3, 4]");
    expected.put(tensor_bincount(tensor_cast(t, DType.UINT8), 3), "int64[3] [0, 1, 1]");
    expected.put(tensor_bincount(tensor_cast(t, DType.UINT8), 3, t), "float64[3] [0.0, 1.0, 2.0]");
    expected.put(tensor(new boolean[] {true, false}), "bool[2] [true, false]");

    Row row =
        TestSpark.on("jvm")
            .range(1)
            .select(expr("tensor(array(array(id + 1, 2), array(3, 4)), 'float32')").as("t"))
            .select(expected.keySet().toArray(Column[]::new))
            .first();

    assertThat(IntStream.range(0, row.size()).mapToObj(i -> Tensor.fromRow(row.getStruct(i)) + ""))
        .containsExactlyElementsOf(expected.values());
  }

  @Test
  void aWrongListOfArgumentsFailsAtOnce() {
    Column t = col("t");
    assertThatThrownBy(() -> tensor_sum(t, named("dim", 0)))
        .hasMessage(
            "tensor_sum: there is no parameter 'dim'; use one of [t, axes, keepdims, skip_nan]");
    assertThatThrownBy(() -> tensor_sum(t, 0, named("axes", 1)))
        .hasMessage("tensor_sum: axes is given twice");
    assertThatThrownBy(() -> tensor_sum(t, named("axes", 1), true))
        .hasMessageContaining("without a name follows");
    assertThatThrownBy(() -> tensor_flip(t, 0, 1)).hasMessageContaining("3 arguments are too many");
    assertThatThrownBy(() -> tensor_pad(t, named("mode", "edge")))
        .hasMessage("tensor_pad: widths is missing");
  }
}
