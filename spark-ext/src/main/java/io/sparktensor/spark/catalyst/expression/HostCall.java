package io.sparktensor.spark.catalyst.expression;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.ImageEncoding;
import io.sparktensor.kernels.functions.ImageMode;
import io.sparktensor.kernels.functions.Parameter;
import io.sparktensor.spark.catalyst.feed.HeapTensors;
import io.sparktensor.spark.format.HeapTensor;
import io.sparktensor.spark.format.NpyBytes;
import io.sparktensor.spark.format.image.ImageEncoder;
import io.sparktensor.spark.format.image.Images;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeArrayData;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Seq;

/**
 * A call that decodes or encodes a file's bytes. To the planner it is like any SQL function between
 * tensor calls: those in its arguments are computed below it, and those around it above.
 */
public final class HostCall extends DeclaredCall {
  private static final long serialVersionUID = 1L;

  /** Catalyst copies a node through its public constructor. */
  public HostCall(CallSite site, Seq<Expression> arguments) {
    super(site, arguments);
  }

  @Override
  public @Nullable Object eval(InternalRow input) {
    Seq<Expression> arguments = children();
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
      throw e.in(site().function());
    }
  }

  /** Returns the default of the mode or format, or empty text if there is no such parameter. */
  private @Nullable Object defaultOption() {
    List<Parameter<?>> parameters = declaration().parameters();
    return parameters.size() > 1 ? parameters.get(1).defaultValue() : "";
  }

  private HeapTensor decode(byte[] file, String mode) {
    return switch (site().function()) {
      case "tensor_decode_image" -> Images.decode(file, ImageMode.of(mode));
      case "tensor_decode_npy" -> NpyBytes.decode(file);
      default -> throw new IllegalStateException("no decoder for " + site().function());
    };
  }

  private byte[] encode(HeapTensor tensor, String format) {
    return switch (site().function()) {
      case "tensor_encode_image" -> ImageEncoder.encode(tensor, ImageEncoding.of(format));
      case "tensor_encode_npy" -> NpyBytes.encode(tensor);
      default -> throw new IllegalStateException("no encoder for " + site().function());
    };
  }

  static InternalRow struct(HeapTensor tensor) {
    return new GenericInternalRow(
        new Object[] {
          UTF8String.fromString(tensor.type().dtype().toString()),
          UnsafeArrayData.fromPrimitiveArray(tensor.type().shape().toInts()),
          tensor.data()
        });
  }

  @Override
  public Expression withNewChildrenInternal(IndexedSeq<Expression> children) {
    return new HostCall(site(), children);
  }
}
