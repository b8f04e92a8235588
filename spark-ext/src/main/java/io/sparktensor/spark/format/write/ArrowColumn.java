package io.sparktensor.spark.format.write;

import java.util.List;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;
import org.apache.arrow.vector.types.pojo.Field;

/** A column of an Arrow file, which holds the rows of one record batch at a time. */
public interface ArrowColumn {
  Field field();

  /** Lends the nodes and buffers of the rows held, in the order of Arrow's IPC format. */
  void unload(List<ArrowFieldNode> nodes, List<ArrowBuf> buffers);

  /** Borrows a vector that someone else fills. */
  static ArrowColumn of(FieldVector vector) {
    return new ArrowColumn() {
      @Override
      public Field field() {
        return vector.getField();
      }

      @Override
      public void unload(List<ArrowFieldNode> nodes, List<ArrowBuf> buffers) {
        nodes.add(new ArrowFieldNode(vector.getValueCount(), vector.getNullCount()));
        buffers.addAll(vector.getFieldBuffers());
        for (FieldVector child : vector.getChildrenFromFields()) {
          of(child).unload(nodes, buffers);
        }
      }
    };
  }
}
