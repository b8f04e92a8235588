package io.sparktensor.spark.row;

import java.util.Collections;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.function.Supplier;

/**
 * The results of reading a source in turns, each of which takes as much of it as it needs. Unlike a
 * stream's {@code flatMap}, it never holds more than one turn.
 */
public final class Turns<T> implements Iterator<T> {
  private final Iterator<?> source;
  private final Supplier<Iterator<T>> turn;
  private Iterator<T> current = Collections.emptyIterator();

  private Turns(Iterator<?> source, Supplier<Iterator<T>> turn) {
    this.source = source;
    this.turn = turn;
  }

  public static <T> Iterator<T> of(Iterator<?> source, Supplier<Iterator<T>> turn) {
    return new Turns<>(source, turn);
  }

  @Override
  public boolean hasNext() {
    while (!current.hasNext() && source.hasNext()) {
      current = turn.get();
    }
    return current.hasNext();
  }

  @Override
  public T next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    return current.next();
  }
}
