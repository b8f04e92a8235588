package io.sparktensor.spark.shim;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import scala.Tuple2;
import scala.collection.JavaConverters;
import scala.collection.immutable.Map$;
import scala.collection.immutable.Seq;

/**
 * Bridges Scala's collections. Spark's sequences are immutable ones under Scala 2.13 and of any
 * kind under 2.12, so this takes any and gives immutable ones.
 */
@SuppressWarnings("deprecation") // Scala 2.12 has only these converters
public final class Scala {
  private Scala() {}

  public static <T> List<T> list(scala.collection.Seq<T> seq) {
    return new ArrayList<>(JavaConverters.seqAsJavaList(seq));
  }

  public static <T> Seq<T> seq(List<? extends T> list) {
    return JavaConverters.asScalaBuffer(Collections.<T>unmodifiableList(list)).toList();
  }

  public static <T> Seq<T> immutable(scala.collection.Seq<T> seq) {
    return seq.toList();
  }

  public static <T> scala.collection.Iterator<T> iterator(Iterator<T> iterator) {
    return JavaConverters.asScalaIterator(iterator);
  }

  public static <K, V> Map<K, V> javaMap(scala.collection.Map<K, V> map) {
    return JavaConverters.mapAsJavaMap(map);
  }

  public static <K, V> scala.collection.immutable.Map<K, V> map(Map<K, V> map) {
    scala.collection.immutable.Map<K, V> copy = Map$.MODULE$.empty();
    for (Map.Entry<K, V> entry : map.entrySet()) {
      copy = copy.$plus(new Tuple2<>(entry.getKey(), entry.getValue()));
    }
    return copy;
  }
}
