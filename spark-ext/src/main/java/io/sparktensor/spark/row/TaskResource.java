package io.sparktensor.spark.row;

import java.util.Iterator;
import java.util.function.Supplier;
import org.apache.spark.TaskContext;
import org.apache.spark.TaskKilledException;
import org.apache.spark.util.TaskCompletionListener;
import org.apache.spark.util.UninterruptibleThread;

/**
 * The native memory behind an iterator, which is released when its task ends. A consumer may read
 * from a thread of its own that outlives the task, as {@code TRANSFORM} does. The release then
 * waits for that thread's current call, and its later calls find no more rows.
 */
public final class TaskResource {
  private final Runnable release;
  private boolean released;

  public TaskResource(Runnable release) {
    this.release = release;
  }

  /**
   * Tells whether the task cannot end while this thread runs, so that it may be lent native memory
   * between calls. Executors run their tasks on threads of this class, and consumers do not.
   */
  public static boolean onTaskThread() {
    return Thread.currentThread() instanceof UninterruptibleThread;
  }

  /**
   * Starts the iterator that uses the memory. Listeners run newest first, so what it reads from is
   * released after it.
   */
  public <T> Iterator<T> guard(Supplier<Iterator<T>> start) {
    try {
      return guarded(start.get());
    } finally {
      TaskContext.get().addTaskCompletionListener((TaskCompletionListener) task -> release());
    }
  }

  public synchronized void release() {
    released = true;
    release.run();
  }

  private <T> Iterator<T> guarded(Iterator<T> values) {
    return new Iterator<>() {
      @Override
      public boolean hasNext() {
        if (onTaskThread()) {
          return !released && values.hasNext();
        }
        synchronized (TaskResource.this) {
          return !released && values.hasNext();
        }
      }

      @Override
      public T next() {
        if (onTaskThread()) {
          return take();
        }
        synchronized (TaskResource.this) {
          return take();
        }
      }

      private T take() {
        if (released) {
          throw new TaskKilledException("the task has ended");
        }
        return values.next();
      }
    };
  }
}
