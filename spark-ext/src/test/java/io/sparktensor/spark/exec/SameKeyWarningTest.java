package io.sparktensor.spark.exec;

import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.spark.testing.Queries;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.core.LogEvent;
import org.apache.logging.log4j.core.Logger;
import org.apache.logging.log4j.core.appender.AbstractAppender;
import org.apache.logging.log4j.core.config.Property;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SameKeyWarningTest {
  private final SparkSession spark = Queries.session();
  private final List<String> warnings = new CopyOnWriteArrayList<>();
  private final Logger logger = (Logger) LogManager.getLogger(SameKeyWarning.class);
  private final AbstractAppender appender =
      new AbstractAppender("warnings", null, null, true, Property.EMPTY_ARRAY) {
        @Override
        public void append(LogEvent event) {
          String where = TaskContext.get() == null ? "driver " : "task ";
          warnings.add(where + event.getMessage().getFormattedMessage());
        }
      };

  @BeforeEach
  void listen() {
    appender.start();
    logger.addAppender(appender);
    logger.setLevel(Level.WARN);
  }

  @AfterEach
  void stopListening() {
    logger.removeAppender(appender);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "tensor_random_flip(t, 0, 0.5, id DIV 100) FROM vectors",
        "tensor_random_flip(t, 0, 0.5, t.dtype, seed => id DIV 100) FROM vectors",
        "tensor_random_flip(t, 0, 0.5, 7) FROM vectors",
        "tensor_sum_agg(tensor_random_flip(t, 0, 0.5, id DIV 100)) FROM vectors"
      })
  void theDriverWarnsOnceOfOneKeyForAWholeBatch(String query) {
    spark.sql("SELECT " + query).collectAsList();
    spark.sql("SELECT " + query).collectAsList();

    assertThat(warnings).singleElement().asString().startsWith("driver tensor_random_flip: all");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "tensor_random_flip(t, 0, 0.5, id DIV 9) FROM vectors",
        "tensor_random_flip(t, 0, 0.5, 7, seed => id) FROM vectors",
        "tensor_random_flip(t, 0, 0.5, id) FROM vectors WHERE id = 3",
        "tensor_random_flip(t, 0, 0.5, IF(id < 100, NULL, id)) FROM vectors",
        "tensor_add(t, tensor_random_flip(tensor(array(1, 2, 3)), 0, 0.5, 7)) FROM vectors"
      })
  void drawsThatDifferOrAreNotTheRowsOwnAreNoCause(String query) {
    spark.sql("SELECT " + query).collectAsList();

    assertThat(warnings).isEmpty();
  }
}
