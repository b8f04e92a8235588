package io.sparktensor.spark.results.reference;

import io.sparktensor.kernels.DType;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.StructType;

/** A tensor as a list of elements in row-major order. */
public final class NaiveTensor {
  public static final StructType SQL_TYPE =
      StructType.fromDDL("dtype string, shape array<int>, data binary");

  private static final int MAX_ELEMENTS = 1 << 20;

  private final DType dtype;
  private final int[] shape;
  private final List<Element> elements = new ArrayList<>();

  /** Asks {@code element} for each index in row-major order. */
  public NaiveTensor(DType dtype, int[] shape, Function<int[], Element> element) {
    Refusal.unless(shape.length <= 8, "the rank is above 8");
    Refusal.unless(Arrays.stream(shape).allMatch(size -> size >= 0), "a size is negative");
    Undecided.unless(
        Arrays.stream(shape).asDoubleStream().reduce(1, (a, b) -> a * b) <= MAX_ELEMENTS,
        "it is too large for a naive reference");
    this.dtype = dtype;
    this.shape = shape.clone();
    indices(shape).forEach(index -> elements.add(element.apply(index)));
  }

  static NaiveTensor of(DType dtype, int[] shape, List<Element> elements) {
    Iterator<Element> next = elements.iterator();
    return new NaiveTensor(dtype, shape, index -> next.next());
  }

  /** Reads little-endian bytes in row-major order. */
  public static NaiveTensor ofBytes(DType dtype, int[] shape, byte[] data) {
    Refusal.unless(data.length == count(shape) * dtype.bytes(), "the data do not fill the shape");
    ByteBuffer bytes = ByteBuffer.wrap(data);
    return new NaiveTensor(
        dtype,
        shape,
        index -> {
          long bits = 0;
          for (int i = 0; i < dtype.bytes(); i++) {
            bits |= (bytes.get() & 0xffL) << (8 * i);
          }
          return Element.ofBits(dtype, bits);
        });
  }

  /** Reads the value of a tensor column. */
  public static NaiveTensor ofRow(Row row) {
    int[] shape = row.<Integer>getList(1).stream().mapToInt(size -> size).toArray();
    return ofBytes(DType.of(row.getString(0)), shape, (byte[]) row.get(2));
  }

  /** The int32 tensor that holds 0, 1, 2 and so on. */
  public static NaiveTensor range(int... shape) {
    return new NaiveTensor(
        DType.INT32, shape, index -> Element.ofBits(DType.INT32, position(shape, index)));
  }

  public DType dtype() {
    return dtype;
  }

  public int[] shape() {
    return shape.clone();
  }

  public int rank() {
    return shape.length;
  }

  public int size(int axis) {
    return shape[axis < 0 ? axis + rank() : axis];
  }

  public int count() {
    return elements.size();
  }

  public List<Element> elements() {
    return Collections.unmodifiableList(elements);
  }

  public Element get(int... index) {
    return elements.get(position(shape, index));
  }

  public Row toRow() {
    return RowFactory.create(dtype.toString(), shape(), toBytes());
  }

  byte[] toBytes() {
    ByteBuffer bytes = ByteBuffer.allocate(count() * dtype.bytes());
    for (Element element : elements) {
      Undecided.unless(element.exact(), "its bits are not fixed");
      for (int i = 0; i < dtype.bytes(); i++) {
        bytes.put((byte) (element.bits() >> (8 * i)));
      }
    }
    return bytes.array();
  }

  NaiveTensor cast(DType target) {
    return map(target, x -> x.cast(target));
  }

  NaiveTensor map(DType target, UnaryOperator<Element> function) {
    return new NaiveTensor(target, shape, index -> function.apply(get(index)));
  }

  NaiveTensor reshape(int... sizes) {
    return of(dtype, sizes, elements);
  }

  /** The elements whose index is this one on every axis but {@code axis}. */
  List<Element> lane(int[] index, int axis) {
    List<Element> lane = new ArrayList<>();
    int[] source = index.clone();
    for (source[axis] = 0; source[axis] < shape[axis]; source[axis]++) {
      lane.add(get(source));
    }
    return lane;
  }

  /** Says where {@code actual} differs from this tensor, if it does. */
  public Optional<String> mismatch(NaiveTensor actual) {
    return mismatch(actual, Element::accepts);
  }

  /** The same, with another test of each expected and actual element. */
  public Optional<String> mismatch(NaiveTensor actual, BiPredicate<Element, Element> agree) {
    if (dtype != actual.dtype || !Arrays.equals(shape, actual.shape)) {
      return Optional.of("expected " + this + " but got " + actual);
    }
    for (int[] index : indices(shape)) {
      if (!agree.test(get(index), actual.get(index))) {
        return Optional.of(
            "at %s of %s%s, expected %s but got %s"
                .formatted(
                    Arrays.toString(index),
                    dtype,
                    Arrays.toString(shape),
                    get(index),
                    actual.get(index)));
      }
    }
    return Optional.empty();
  }

  /** Every index of a shape, in row-major order. */
  static List<int[]> indices(int[] shape) {
    List<int[]> indices = new ArrayList<>();
    for (int position = 0; position < count(shape); position++) {
      int[] index = new int[shape.length];
      int rest = position;
      for (int axis = shape.length - 1; axis >= 0; axis--) {
        index[axis] = rest % shape[axis];
        rest /= shape[axis];
      }
      indices.add(index);
    }
    return indices;
  }

  static long count(int[] shape) {
    return Arrays.stream(shape).asLongStream().reduce(1, Math::multiplyExact);
  }

  private static int position(int[] shape, int[] index) {
    int position = 0;
    for (int axis = 0; axis < shape.length; axis++) {
      position = position * shape[axis] + Objects.checkIndex(index[axis], shape[axis]);
    }
    return position;
  }

  @Override
  public String toString() {
    return dtype + Arrays.toString(shape) + (count() <= 8 ? " " + elements : "");
  }
}
