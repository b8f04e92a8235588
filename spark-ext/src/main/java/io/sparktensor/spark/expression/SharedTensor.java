package io.sparktensor.spark.expression;

import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.kernels.plan.Formula;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.WeakHashMap;
import org.apache.hadoop.io.Writable;
import org.apache.spark.SerializableWritable;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkContext$;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.catalyst.expressions.XXH64;
import org.apache.spark.unsafe.Platform;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.reflect.ClassTag;

/**
 * A large tensor that the driver holds once and broadcasts once. Serialising it writes only the
 * broadcast's handle, whichever operator or closure it is reached through. Spark removes the
 * broadcast when no plan refers to the tensor any more.
 */
final class SharedTensor implements Serializable {
  private static final long serialVersionUID = 1L;

  /** The tensors in use, by a hash of their bytes. */
  private static final Map<Long, WeakReference<SharedTensor>> KNOWN = new WeakHashMap<>();

  /** What is broadcast. As a {@link Writable} it needs no registration with Kryo. */
  private static final class Contents implements Serializable, Writable {
    private static final long serialVersionUID = 1L;

    private byte[] data;
    private transient Formula.@Nullable TensorLiteral strong;
    private transient Formula.@Nullable TensorLiteral weak;

    Contents(byte[] data) {
      this.data = data;
    }

    @SuppressWarnings("UnusedMethod") // Hadoop calls it before readFields
    Contents() {
      this(new byte[0]);
    }

    @Override
    public void write(DataOutput output) throws IOException {
      output.writeInt(data.length);
      output.write(data);
    }

    @Override
    public void readFields(DataInput input) throws IOException {
      data = new byte[input.readInt()];
      input.readFully(data);
    }

    synchronized Formula.TensorLiteral literal(TensorType type, boolean asWeak) {
      if (asWeak) {
        weak = weak != null ? weak : new Formula.TensorLiteral(new HeapTensor(type, data), true);
        return weak;
      }
      strong =
          strong != null ? strong : new Formula.TensorLiteral(new HeapTensor(type, data), false);
      return strong;
    }
  }

  private final UUID identity = UUID.randomUUID();
  private final TensorType type;

  /** Boxed, because it is the weak key of this tensor's entry in {@link #KNOWN}. */
  private final Long hash;

  private transient @Nullable Contents local;
  private transient @Nullable SparkContext broadcaster;
  private @Nullable Broadcast<SerializableWritable<Contents>> broadcast;

  private SharedTensor(HeapTensor tensor, Long hash) {
    this.type = tensor.type();
    this.hash = hash;
    this.local = new Contents(tensor.data());
  }

  /** Takes the tensor's bytes. Equal tensors give one object, so plans never compare them again. */
  static SharedTensor of(HeapTensor tensor) {
    byte[] data = tensor.data();
    long seed = tensor.type().toString().hashCode();
    Long hash = XXH64.hashUnsafeBytes(data, Platform.BYTE_ARRAY_OFFSET, data.length, seed);
    synchronized (KNOWN) {
      WeakReference<SharedTensor> entry = KNOWN.get(hash);
      SharedTensor known = entry == null ? null : entry.get();
      if (known != null && known.type.equals(tensor.type()) && Arrays.equals(known.data(), data)) {
        return known;
      }
      SharedTensor shared = new SharedTensor(tensor, hash);
      KNOWN.remove(hash); // or the old key would stay
      KNOWN.put(hash, new WeakReference<>(shared));
      return shared;
    }
  }

  TensorType type() {
    return type;
  }

  /** Returns the bytes themselves, which must not be changed. */
  byte[] data() {
    return contents().data;
  }

  /** Returns the same object to all the tasks of an executor. */
  Formula.TensorLiteral literal(boolean weak) {
    return contents().literal(type, weak);
  }

  private Contents contents() {
    return local != null ? local : Objects.requireNonNull(broadcast).value().value();
  }

  /** Broadcasts the tensor, unless that has been done or this is not the driver. */
  synchronized void share() {
    Option<SparkContext> active = SparkContext$.MODULE$.getActive();
    if (local != null && active.isDefined() && !active.get().equals(broadcaster)) {
      broadcast =
          active
              .get()
              .broadcast(
                  new SerializableWritable<>(local), ClassTag.apply(SerializableWritable.class));
      broadcaster = active.get();
    }
  }

  private synchronized void writeObject(ObjectOutputStream stream) throws IOException {
    share();
    stream.defaultWriteObject();
    stream.writeObject(broadcast == null ? local : null);
  }

  private void readObject(ObjectInputStream stream) throws IOException, ClassNotFoundException {
    stream.defaultReadObject();
    local = (Contents) stream.readObject();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof SharedTensor tensor && identity.equals(tensor.identity);
  }

  @Override
  public int hashCode() {
    return hash.hashCode();
  }

  @Override
  public String toString() {
    return type.toString();
  }
}
