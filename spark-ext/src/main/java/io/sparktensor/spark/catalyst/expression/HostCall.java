package io.sparktensor.spark.catalyst.expression;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.Catalog;
import io.sparktensor.kernels.functions.ImageEncoding;
import io.sparktensor.kernels.functions.ImageMode;
import io.sparktensor.kernels.functions.Parameter;
import io.sparktensor.spark.catalyst.feed.HeapTensors;
import io.sparktensor.spark.format.HeapTensor;
import io.sparktensor.spark.format.NpyBytes;
import io.sparktensor.spark.format.image.ImageEncoder;
import io.sparktensor.spark.format.image.Images;
import java.io.Serializable;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeArrayData;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenContext;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenFallback;
import org.apache.spark.sql.catalyst.expressions.codegen.ExprCode;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Seq;

/**
 * A call that decodes or encodes a file's bytes. To the planner it is like any SQL function between
 * tensor calls: those in its arguments are computed below it, and those around it above.
 */
public final class HostCall extends Expression implements CodegenFallback, Serializable {
  private static final long serialVersionUID = 1L;

  private final CallSite site;
  private final Seq<Expression> arguments;

  /** Catalyst copies a node through its public constructor. */
  public HostCall(CallSite site, Seq<Expression> arguments) {
    this.site = site;
    this.arguments = arguments;
  }

  @Override
  public DataType dataType() {
    return site.type();
  }

  @Override
  public boolean nullable() {
    return true;
  }

  @Override
  public boolean foldable() {
    return site.small() && arguments.forall(Expression::foldable);
  }

  @Override
  public @Nullable Object eval(InternalRow input) {
    Object value = arguments.head().eval(input);
    Object option = arguments.size() > 1 ? arguments.apply(1).eval(input) : defaultOption();
    if (value == null || option == null) {
      return null;
    }
    try {
      if (value instanceof byte[] file) {
        return struct(decode(file, option.toString()));
      }
      HeapTensor tensor = HeapTensors.read(value, (StructType) arguments.head().dataType());
      return tensor == null ? null : encode(tensor, option.toString());
    } catch (TensorException e) {
      throw e.in(site.function());
    }
  }

  /** Returns the default of the mode or format, or empty text if there is no such parameter. */
  private @Nullable Object defaultOption() {
    List<Parameter<?>> parameters = Catalog.get(site.function()).parameters();
    return parameters.size() > 1 ? parameters.get(1).defaultValue() : "";
  }

  private HeapTensor decode(byte[] file, String mode) {
    return switch (site.function()) {
      case "tensor_decode_image" -> Images.decode(file, ImageMode.of(mode));
      case "tensor_decode_npy" -> NpyBytes.decode(file);
      default -> throw new IllegalStateException("no decoder for " + site.function());
    };
  }

  private byte[] encode(HeapTensor tensor, String format) {
    return switch (site.function()) {
      case "tensor_encode_image" -> ImageEncoder.encode(tensor, ImageEncoding.of(format));
      case "tensor_encode_npy" -> NpyBytes.encode(tensor);
      default -> throw new IllegalStateException("no encoder for " + site.function());
    };
  }

  private static InternalRow struct(HeapTensor tensor) {
    return new GenericInternalRow(
        new Object[] {
          UTF8String.fromString(tensor.type().dtype().toString()),
          UnsafeArrayData.fromPrimitiveArray(tensor.type().shape().toInts()),
          tensor.data()
        });
  }

  @Override
  public ExprCode doGenCode(CodegenContext context, ExprCode code) {
    return CodegenFallback.super.doGenCode(context, code);
  }

  @Override
  public String prettyName() {
    return site.function();
  }

  @Override
  public String sql() {
    return CallText.of(site, this, Expression::sql);
  }

  @Override
  public String toString() {
    return CallText.of(site, this, Expression::toString);
  }

  @Override
  public Seq<Expression> children() {
    return arguments;
  }

  @Override
  public Expression withNewChildrenInternal(IndexedSeq<Expression> children) {
    return new HostCall(site, children);
  }

  @Override
  public int productArity() {
    return 2;
  }

  @Override
  public Object productElement(int index) {
    return index == 0 ? site : arguments;
  }

  @Override
  public boolean canEqual(Object other) {
    return other instanceof HostCall;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof HostCall call
        && site.equals(call.site)
        && arguments.equals(call.arguments);
  }

  @Override
  @SuppressWarnings("RedundantOverride") // the inherited hash covers the product, and is cached
  public int hashCode() {
    return super.hashCode();
  }
}
