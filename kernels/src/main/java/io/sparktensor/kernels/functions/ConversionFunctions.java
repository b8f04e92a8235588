package io.sparktensor.kernels.functions;

import static io.sparktensor.kernels.functions.Declaration.function;
import static io.sparktensor.kernels.functions.Parameters.DATA;
import static io.sparktensor.kernels.functions.Parameters.DTYPE;
import static io.sparktensor.kernels.functions.Parameters.SHAPE;
import static io.sparktensor.kernels.functions.Parameters.T;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.functions.Declaration.Result;
import io.sparktensor.kernels.functions.Declaration.Trait;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ops.Conversions;
import io.sparktensor.kernels.ops.Operand;
import java.util.List;
import java.util.Objects;

/** Functions between tensors and SQL's own values. */
final class ConversionFunctions {
  private static final Parameter<Operand> VALUES = Parameters.operand("values");
  private static final Parameter<DType> OPTIONAL_DTYPE = DTYPE.orAbsent();
  private static final Parameter<Conversions.Order> ORDER =
      Parameters.choice("order", Conversions.Order.class).or("C");
  private static final Parameter<SqlElement> TYPE =
      Parameters.text("type", SqlElement::of).or("double");
  private static final Parameter<Long> NDIM = Parameters.integer("ndim", 1, Shape.MAX_RANK).or(1L);

  static final List<Declaration> ALL =
      List.of(
          function("tensor", VALUES, OPTIONAL_DTYPE)
              .with(Trait.READS_DECIMALS)
              .doc(
                  "Builds a tensor from a number or nested arrays. Without dtype, the SQL type gives it, and a decimal gives float64. With dtype, an array column is converted as by tensor_cast. Decimals of scale 0 keep every digit or are an error: give them a literal integer dtype that holds them.")
              .example(
                  "tensor_to_string(tensor(array(array(1, 2), array(3, 4)), 'uint8'))",
                  "uint8[2, 2] [[1, 2], [3, 4]]")
              .as(
                  a ->
                      a.get(VALUES)
                          .as(
                              Objects.requireNonNullElse(
                                  a.find(OPTIONAL_DTYPE), a.get(VALUES).dtype()))),
          function("tensor_from_bytes", DATA, DTYPE, SHAPE, ORDER)
              .with(Trait.KEEPS_BYTES)
              .doc(
                  "Reads little-endian bytes as a tensor: row-major, or column-major with order 'F'.")
              .example(
                  "tensor_to_string(tensor_from_bytes(X'01020304', 'uint8', array(2, 2), 'F'))",
                  "uint8[2, 2] [[1, 3], [2, 4]]")
              .as(
                  a ->
                      Conversions.fromBytes(a.get(DATA), a.get(DTYPE), a.get(SHAPE), a.get(ORDER))),
          function("tensor_to_bytes", T, ORDER)
              .giving(Result.BYTES)
              .doc(
                  "Gives the elements as little-endian bytes: row-major, or column-major with order 'F'.")
              .example("hex(tensor_to_bytes(tensor(array(1, 2), 'int16')))", "01000200")
              .as(a -> Conversions.toBytes(a.get(T), a.get(ORDER))),
          function("tensor_to_array", T, TYPE, NDIM)
              .giving(Result.ARRAY)
              .doc(
                  "Gives the elements as a flat SQL array, or nested when ndim is the tensor's rank. They are converted as by tensor_cast, but an integer that type cannot hold is an error; type is a SQL or NumPy name, such as 'float' or 'float32'.")
              .example(
                  "tensor_to_array(tensor(array(array(1, 2), array(3, 4))), 'int', 2)",
                  "[[1, 2], [3, 4]]")
              .as(a -> Conversions.toArray(a.get(T), a.get(TYPE).dtype(), a.get(NDIM).intValue())),
          function("tensor_item", T, TYPE)
              .giving(Result.ITEM)
              .doc(
                  "Gives the only element as a SQL value, converted as by tensor_cast, but an integer that type cannot hold is an error. A tensor of rank 0 is an operand as it is, and fuses only without tensor_item.")
              .example("tensor_item(tensor_sum(tensor(array(1, 2, 3))))", "6.0")
              .as(a -> Conversions.item(a.get(T), a.get(TYPE).dtype())),
          function("tensor_to_string", T)
              .giving(Result.STRING)
              .doc("Gives the dtype, the shape and a shortened list of the elements, for show().")
              .example(
                  "tensor_to_string(tensor(sequence(1, 100)))",
                  "int32[100] [1, 2, 3, ..., 98, 99, 100]")
              .as(a -> a.get(T)));

  private ConversionFunctions() {}
}
