package io.sparktensor.spark.settings;

import io.sparktensor.kernels.TensorException;
import java.util.function.Function;
import org.apache.spark.SparkEnv;
import org.apache.spark.sql.internal.SQLConf;

/**
 * One setting.
 *
 * @param type what a value looks like, in words that follow "use"
 * @param parser checks a value and converts it, or throws {@link IllegalArgumentException}
 */
public record Setting<T>(
    String key,
    Reach reach,
    String type,
    String defaultValue,
    Function<String, T> parser,
    String doc) {
  /** Who shares a value. */
  public enum Reach {
    SESSION,
    APPLICATION
  }

  /** Tells whether this is for the project's own tests, and so left out of the docs. */
  public boolean isInternal() {
    return key.startsWith("spark.tensor.internal.");
  }

  /** Returns the value that holds for a session. */
  public T read(SQLConf conf) {
    if (reach == Reach.SESSION) {
      return parse(conf.getConfString(key, defaultValue));
    }
    SparkEnv environment = SparkEnv.get();
    String fixed = environment == null ? defaultValue : environment.conf().get(key, defaultValue);
    String own = conf.getConfString(key, fixed);
    T value = parse(fixed);
    if (!parse(own).equals(value)) {
      throw new TensorException(
              "a session cannot change it from '%s' to '%s', since all share the executors; set it when the application starts, and RESET it here"
                  .formatted(fixed, own))
          .in(key);
    }
    return value;
  }

  private T parse(String text) {
    try {
      return parser.apply(text.strip());
    } catch (IllegalArgumentException | ArithmeticException e) {
      throw new TensorException("'%s' is not valid; use %s".formatted(text, type), e).in(key);
    }
  }
}
