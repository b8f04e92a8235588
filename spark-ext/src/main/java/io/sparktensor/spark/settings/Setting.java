package io.sparktensor.spark.settings;

import io.sparktensor.kernels.TensorException;
import java.util.function.Function;
import org.apache.spark.sql.internal.SQLConf;

/**
 * One setting of a session.
 *
 * @param type what a value looks like, in words that follow "use"
 * @param parser checks a value and converts it, or throws {@link IllegalArgumentException}
 */
public record Setting<T>(
    String key, String type, String defaultValue, Function<String, T> parser, String doc) {

  /** Tells whether this is for the project's own tests, and so left out of the docs. */
  public boolean isInternal() {
    return key.startsWith("spark.tensor.internal.");
  }

  /** Returns the session's value, or the default. */
  public T read(SQLConf conf) {
    String text = conf.getConfString(key, defaultValue);
    try {
      return parser.apply(text.strip());
    } catch (IllegalArgumentException | ArithmeticException e) {
      throw new TensorException("'%s' is not valid; use %s".formatted(text, type), e).in(key);
    }
  }
}
