package io.sparktensor.spark.catalyst.interop;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.CollectionConverters;

/** Bridges Scala's collections and its lack of checked exceptions. */
public final class Scala {
  private Scala() {}

  public static <T> List<T> list(Seq<T> seq) {
    return new ArrayList<>(CollectionConverters.asJava(seq));
  }

  public static <T> Seq<T> seq(List<? extends T> list) {
    return CollectionConverters.asScala(Collections.<T>unmodifiableList(list)).toList();
  }

  /** Throws any exception as it is, as Scala code may. Write {@code throw Scala.raise(e)}. */
  @SuppressWarnings("unchecked")
  public static <E extends Throwable> RuntimeException raise(Throwable failure) throws E {
    throw (E) failure;
  }
}
