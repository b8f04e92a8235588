package io.sparktensor.spark.sink;

import java.io.IOException;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.OutputCommitter;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.lib.output.FileOutputCommitter;
import org.apache.hadoop.mapreduce.lib.output.TextOutputFormat;
import org.apache.spark.util.Utils;

/**
 * Hadoop's default committer, with a pending folder for each job. The original keeps every job's
 * files in {@code _temporary}. The first job to end commits the others' finished tasks, and deletes
 * the files of those still running, which then succeed with nothing to commit.
 */
final class IsolatedCommitter extends FileOutputCommitter {
  private static final String PENDING_FOLDER = "spark.tensor.internal.pendingFolder";

  private final Path pending;
  private final Path work;

  /** Spark asks an output format for the committer, unless a setting names one. */
  public static final class Provider extends TextOutputFormat<Void, Void> {
    @Override
    public synchronized OutputCommitter getOutputCommitter(TaskAttemptContext context)
        throws IOException {
      OutputCommitter configured = super.getOutputCommitter(context);
      return configured.getClass() == FileOutputCommitter.class
          ? new IsolatedCommitter(getOutputPath(context), context)
          : configured;
    }
  }

  private IsolatedCommitter(Path output, TaskAttemptContext context) throws IOException {
    super(output, context);
    String name = Objects.requireNonNull(context.getConfiguration().get(PENDING_FOLDER));
    this.pending = new Path(getOutputPath(), name);
    this.work = getTaskAttemptPath(context);
  }

  /** Makes this the job's committer wherever Hadoop's default would be. */
  static void offerTo(Job job) {
    Configuration conf = job.getConfiguration();
    conf.set(PENDING_FOLDER, PENDING_DIR_NAME + "-" + UUID.randomUUID());
    conf.setIfUnset(MRJobConfig.OUTPUT_FORMAT_CLASS_ATTR, Provider.class.getName());
    // The configuration may be older than a jar that was added to the session.
    conf.setClassLoader(Utils.getContextOrSparkClassLoader());
  }

  @Override
  public Path getJobAttemptPath(JobContext context) {
    return pending;
  }

  @Override
  protected Path getJobAttemptPath(int applicationAttempt) {
    return pending;
  }

  @Override
  public Path getTaskAttemptPath(TaskAttemptContext context) {
    return new Path(new Path(pending, PENDING_DIR_NAME), context.getTaskAttemptID().toString());
  }

  @Override
  public Path getWorkPath() {
    return work;
  }

  /**
   * Hadoop renames a whole partition folder if it finds none in its place. Should another job make
   * one just then, this job's would end up inside it. So the folders are made first.
   */
  @Override
  protected void commitJobInternal(JobContext context) throws IOException {
    FileSystem system = pending.getFileSystem(context.getConfiguration());
    Set<Path> made = new HashSet<>();
    for (FileStatus task :
        system.listStatus(pending, path -> !path.getName().equals(PENDING_DIR_NAME))) {
      makeFolders(system, task.getPath(), getOutputPath(), made);
    }
    super.commitJobInternal(context);
  }

  private static void makeFolders(FileSystem system, Path from, Path to, Set<Path> made)
      throws IOException {
    for (FileStatus child : system.listStatus(from)) {
      if (child.isDirectory()) {
        Path folder = new Path(to, child.getPath().getName());
        if (made.add(folder) && !system.mkdirs(folder)) {
          throw new IOException("could not make the folder " + folder);
        }
        makeFolders(system, child.getPath(), folder, made);
      }
    }
  }

  @Override
  @SuppressWarnings("deprecation") // Both a commit and an abort end with this.
  public void cleanupJob(JobContext context) throws IOException {
    pending.getFileSystem(context.getConfiguration()).delete(pending, true);
  }
}
