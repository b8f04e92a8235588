package io.sparktensor.spark.format.write;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.TensorType;
import java.util.Collections;
import java.util.List;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;
import org.apache.arrow.vector.types.pojo.Field;

/** Gathers tensors of one dtype and rank in the layout of one of Arrow's canonical tensor types. */
public final class ArrowTensorColumn implements ArrowColumn, AutoCloseable {
  private final String name;
  private final TensorType first;
  private final boolean ragged;
  private final ArrowBuf noNulls;
  private final GrowingBuffer validity;
  private final GrowingBuffer offsets;
  private final GrowingBuffer values;
  private final GrowingBuffer shapes;
  private int rows;
  private int nulls;
  private int elements;

  /** Every row has the dtype and rank of {@code first}, and unless {@code ragged} its shape. */
  public ArrowTensorColumn(
      String name, TensorType first, boolean ragged, BufferAllocator allocator) {
    this.name = name;
    this.first = first;
    this.ragged = ragged;
    noNulls = allocator.getEmpty();
    validity = new GrowingBuffer(allocator);
    offsets = new GrowingBuffer(allocator);
    values = new GrowingBuffer(allocator);
    shapes = new GrowingBuffer(allocator);
  }

  @Override
  public Field field() {
    return ragged
        ? ArrowTensorFields.variableShape(name, first.dtype(), first.shape().rank())
        : ArrowTensorFields.fixedShape(name, first);
  }

  /** Returns the room that a NULL takes: a fixed-size list keeps a whole slot for it. */
  public int bytesOfNull() {
    return ragged ? 0 : first.bytes();
  }

  /** Appends a row, and returns the address to which the caller copies its elements. */
  public long append(TensorType type) {
    validity.appendByte(1);
    if (ragged) {
      offsets.appendInt(elements);
      for (int axis = 0; axis < type.shape().rank(); axis++) {
        shapes.appendInt(type.shape().length(axis));
      }
    }
    rows++;
    elements += type.shape().size();
    return values.append(type.bytes());
  }

  public void appendNull() {
    validity.appendByte(0);
    if (ragged) {
      offsets.appendInt(elements);
      shapes.appendZeros((long) first.shape().rank() * Integer.BYTES);
    } else {
      values.appendZeros(first.bytes());
      elements += first.shape().size();
    }
    rows++;
    nulls++;
  }

  /** The next row appended starts a new batch. */
  @Override
  public void unload(List<ArrowFieldNode> nodes, List<ArrowBuf> buffers) {
    validity.packBits();
    nodes.add(new ArrowFieldNode(rows, nulls));
    buffers.add(validity.drain());
    if (ragged) {
      offsets.appendInt(elements);
      nodes.add(new ArrowFieldNode(rows, 0));
      Collections.addAll(buffers, noNulls, offsets.drain());
    }
    if (first.dtype() == DType.BOOL) {
      values.packBits();
    }
    nodes.add(new ArrowFieldNode(elements, 0));
    Collections.addAll(buffers, noNulls, values.drain());
    if (ragged) {
      nodes.add(new ArrowFieldNode(rows, 0));
      nodes.add(new ArrowFieldNode((long) rows * first.shape().rank(), 0));
      Collections.addAll(buffers, noNulls, noNulls, shapes.drain());
    }
    rows = 0;
    nulls = 0;
    elements = 0;
  }

  @Override
  public void close() {
    validity.close();
    offsets.close();
    values.close();
    shapes.close();
  }
}
