package io.sparktensor.spark.sink;

import io.sparktensor.spark.testing.TestSpark;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.apache.spark.TaskContext;
import org.apache.spark.scheduler.TaskSchedulerImpl;
import org.apache.spark.scheduler.TaskSetManager;

/**
 * Has two attempts of one task run at once. Spark speculates only on another host, so the second
 * attempt is queued by hand. The commit, and the killing of the loser, are Spark's own.
 */
final class Speculation {
  private final TaskSchedulerImpl scheduler =
      (TaskSchedulerImpl) TestSpark.session().sparkContext().taskScheduler();
  private final CountDownLatch absent = new CountDownLatch(2);
  private volatile TaskSetManager tasks;
  private volatile boolean met;

  /** Called in the task. Returns when both attempts have come this far. */
  void meet() throws InterruptedException {
    TaskContext task = TaskContext.get();
    if (task.attemptNumber() == 0) {
      synchronized (scheduler) {
        tasks = scheduler.taskSetManagerForAttempt(task.stageId(), 0).get();
        tasks.copiesRunning()[task.partitionId()] = 0;
        tasks.addPendingTask(task.partitionId(), true, false);
      }
      scheduler.backend().reviveOffers();
    }
    absent.countDown();
    if (absent.await(1, TimeUnit.MINUTES)) {
      met = true;
    }
  }

  /** Waits for the loser, which the job does not. Tells whether the attempts met. */
  boolean finish() throws InterruptedException {
    while (isRunning()) {
      Thread.sleep(10);
    }
    return met;
  }

  private boolean isRunning() {
    synchronized (scheduler) {
      return tasks.runningTasks() > 0;
    }
  }
}
