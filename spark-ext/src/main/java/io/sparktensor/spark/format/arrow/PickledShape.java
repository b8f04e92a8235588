package io.sparktensor.spark.format.arrow;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Shape;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.stream.IntStream;

/** Parses a Python pickle of one tuple of integers. It knows no instruction that runs anything. */
final class PickledShape {
  // Opcodes, under the names of Python's pickletools.
  private static final int PROTO = 0x80;
  private static final int FRAME = 0x95;
  private static final int MARK = '(';
  private static final int BININT = 'J';
  private static final int BININT1 = 'K';
  private static final int BININT2 = 'M';
  private static final int EMPTY_TUPLE = ')';
  private static final int TUPLE = 't';
  private static final int TUPLE1 = 0x85;
  private static final int MEMOIZE = 0x94;
  private static final int BINPUT = 'q';
  private static final int STOP = '.';

  /** TUPLE2 and TUPLE3 follow TUPLE1. */
  private static final int LONGEST_UNMARKED = 3;

  private final ByteBuffer bytes;

  private PickledShape(byte[] pickle) {
    this.bytes = ByteBuffer.wrap(pickle).order(ByteOrder.LITTLE_ENDIAN);
  }

  /** Every pickle starts with its protocol, from protocol 2 on. */
  static boolean recognizes(byte[] bytes) {
    return new PickledShape(bytes).accept(PROTO);
  }

  static Shape parse(byte[] pickle) {
    try {
      return Shape.of(new PickledShape(pickle).tuple());
    } catch (BufferUnderflowException e) {
      throw new TensorException("the pickled shape is cut short", e);
    }
  }

  private int[] tuple() {
    expect(PROTO);
    bytes.get();
    if (accept(FRAME)) {
      bytes.getLong();
    }
    boolean marked = accept(MARK);
    int[] lengths = integers();
    if (marked) {
      expect(TUPLE);
    } else if (lengths.length <= LONGEST_UNMARKED) {
      expect(lengths.length == 0 ? EMPTY_TUPLE : TUPLE1 + lengths.length - 1);
    } else {
      throw notATuple();
    }
    if (!accept(MEMOIZE) && accept(BINPUT)) {
      bytes.get();
    }
    expect(STOP);
    return lengths;
  }

  private int[] integers() {
    IntStream.Builder integers = IntStream.builder();
    while (true) {
      if (accept(BININT1)) {
        integers.add(Byte.toUnsignedInt(bytes.get()));
      } else if (accept(BININT2)) {
        integers.add(Short.toUnsignedInt(bytes.getShort()));
      } else if (accept(BININT)) {
        integers.add(bytes.getInt());
      } else {
        return integers.build().toArray();
      }
    }
  }

  private boolean accept(int opcode) {
    boolean found = bytes.hasRemaining() && bytes.get(bytes.position()) == (byte) opcode;
    if (found) {
      bytes.get();
    }
    return found;
  }

  private void expect(int opcode) {
    if (!accept(opcode)) {
      throw notATuple();
    }
  }

  private TensorException notATuple() {
    return new TensorException(
        "the shape is a pickle of more than a tuple of integers, from byte %s on; pickles are never run"
            .formatted(bytes.position()));
  }
}
