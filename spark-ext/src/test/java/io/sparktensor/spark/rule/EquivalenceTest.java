package io.sparktensor.spark.rule;

import static io.sparktensor.spark.testing.BothWays.expand;
import static io.sparktensor.spark.testing.BothWays.watching;
import static io.sparktensor.spark.testing.Queries.rows;
import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.spark.testing.BothWays;
import io.sparktensor.spark.testing.Plans;
import io.sparktensor.spark.testing.Queries;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The rule changes no answer: with it excluded, every call runs row by row where it was written.
 */
class EquivalenceTest {
  @TempDir static Path folder;
  private static BothWays both;

  @BeforeAll
  static void start() {
    BothWays.store(folder);
    both = BothWays.start(folder);
    both.lifting().conf().set("spark.tensor.batchBytes", 200);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT label, $sum % 2, grouping(label), sum($sum) FROM vectors GROUP BY ROLLUP (1, 2)",
        "SELECT label FROM vectors GROUP BY label HAVING tensor_item(tensor_sum(collect_list($sum))) > 22",
        "SELECT tensor_to_string(tensor(7)), tensor_to_string(tensor(count(*))) FROM vectors WHERE id > 99",
        "SELECT DISTINCT tensor_to_string(tensor_slice(t, 1, 3)) FROM vectors",
        "SELECT * FROM (SELECT label, $sum AS s FROM vectors) PIVOT (max(s) FOR label IN (0, 1))",
        "SELECT t.dtype, x, $sum FROM vectors LATERAL VIEW OUTER posexplode(tensor_to_array(tensor_slice(t, id, 3))) AS p, x WHERE $sum > 3",
        "SELECT id, tensor_to_string(tensor_sub(t, lag(t) OVER (ORDER BY id))) FROM vectors",
        "SELECT id FROM (SELECT id, rank() OVER (PARTITION BY label ORDER BY $sum) AS r FROM vectors) WHERE r = 1",
        "WITH c AS (SELECT id, $sum + floor(rand(1)) AS s FROM vectors) SELECT a.s, b.s FROM c a JOIN c b ON a.id = b.s",
        "SELECT (SELECT max($sum) FROM vectors), (SELECT min($sum) FROM vectors)",
        "SELECT r.id, $sum FROM range(8, 12) r LEFT JOIN vectors v ON r.id = v.id",
        "SELECT id FROM range(5) r WHERE NOT EXISTS (SELECT 1 FROM (SELECT $sum s FROM vectors) WHERE s = r.id)",
        "SELECT id, x FROM vectors, LATERAL (SELECT $sum + id AS x)",
        "SELECT $sum FROM vectors EXCEPT ALL SELECT $sum FROM ranks WHERE $sum > 5",
        "SELECT id, map('k', $sum), NULL, INTERVAL 1 DAY FROM vectors DISTRIBUTE BY $sum SORT BY $sum",
        "SELECT map('k', id), NULL, $sum FROM vectors WHERE rand(7) < 0.7 AND $sum > 4 AND rand(8) < 0.7",
        "SELECT $sum AS s, s * 2, nullif($sum, 4), nvl2(nullif(id, 1), $sum, 0) FROM vectors",
        "SELECT 1 FROM vectors WHERE tensor_item(tensor_max(t)) > 4 AND $sum < 11 ORDER BY $sum LIMIT 2 OFFSET 1"
      })
  void givesTheSameAnswerAsRowByRow(String template) {
    Dataset<Row> lifted = both.lifting().sql(expand(template));
    Dataset<Row> expected = both.plain().sql(expand(template));
    assertThat(rows(lifted)).isNotEmpty().containsExactlyInAnyOrderElementsOf(rows(expected));
    assertThat(lifted.schema()).isEqualTo(expected.schema());
    assertThat(Queries.explain(lifted)).contains("TensorExec");
    assertThat(Queries.explain(expected)).doesNotContain("TensorExec");
  }

  /** The left side's keys are 3, 4 and 5, and the right side's are 5 and 6. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          BROADCAST(r)            | INNER     | l.s = r.id                 | l.id, $sum(r.t) | 2 8
          MERGE(r)                | LEFT      | l.s = r.id                 | s, $sum(r.t)    | 3 null, 4 null, 5 8
          SHUFFLE_HASH(l)         | RIGHT     | $sum(l.t) = r.id           | s, $sum(r.t)    | 5 8, null 9
          MERGE(r)                | FULL      | s = r.id AND $sum(r.t) > s | s, $sum(r.t)    | 3 null, 4 null, 5 8, null 9
          SHUFFLE_HASH(r)         | LEFT SEMI | l.s = r.id                 | $sum(l.t)       | 5
          BROADCAST(r)            | LEFT ANTI | $sum(r.t) < 2 * s          | $sum(l.t)       | 3, 4
          SHUFFLE_REPLICATE_NL(r) | CROSS     | s > 3                      | tensor_item(tensor_matmul(l.t, r.t)) | 13.0, 15.0, 15.0, 17.0
          """)
  void joins(String hint, String kind, String condition, String columns, String rows)
      throws Exception {
    both.assertGives(
        """
        WITH l AS (SELECT id, t, $sum AS s FROM stored WHERE id < 3),
          r AS (SELECT id, tensor_flip(t) AS t FROM arrows WHERE id IN (5, 6))
        SELECT /*+ %s */ %s FROM l %s JOIN r ON %s"""
            .formatted(hint, columns, kind, condition),
        rows);
  }

  /** The sums are 3, 6, 9, 12 for label 0; 4, 7, 10 for label 1; and 5, 8, 11 for label 2. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          # Windows
          SELECT $sum(a), $sum(b), c.shape[0], $sum(d) FROM (SELECT tensor_sum_agg(t) OVER w AS a, tensor_max_agg(tensor_add(t, t)) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING) AS b, tensor_stack_agg(t, id) OVER w AS c, lag(tensor_flip(t)) OVER w AS d FROM arrows WHERE label = 1 WINDOW w AS (ORDER BY id)) | 4 14 1 null, 11 20 2 4, 21 20 3 7
          SELECT DISTINCT label, $sum(m) FROM (SELECT label, min(x) OVER (PARTITION BY label) AS m FROM (SELECT label, tensor_add(t, lead(t, 1, t) OVER (PARTITION BY label ORDER BY id)) AS x FROM stored)) | 0 9, 1 11, 2 13
          # Subqueries
          SELECT $sum(x) FROM (SELECT tensor_add(t, (SELECT tensor_sum_agg(t) FROM arrows)) AS x FROM stored WHERE id < (SELECT min($sum) - 1 FROM arrows)) | 78, 79
          SELECT id, $sum(x) FROM (SELECT id, (SELECT tensor_sum_agg(a.t) FROM arrows a WHERE a.label = v.id) AS x FROM vectors v WHERE id < 4) | 0 30, 1 21, 2 24, 3 null
          SELECT (SELECT tensor_item(tensor_add(count(*), 1)) FROM arrows a WHERE a.label = s) FROM (SELECT $sum - 1 AS s FROM vectors WHERE id < 2) | 4.0, 1.0
          SELECT id FROM stored WHERE $sum IN (SELECT 2 * $sum FROM arrows) | 3, 5, 7, 9
          SELECT $sum FROM stored s WHERE EXISTS (SELECT 1 FROM arrows a WHERE $sum(a.t) > 3 * $sum(s.t)) OR id = 9 | 3, 12
          SELECT id, $sum(x) FROM vectors v, LATERAL (SELECT tensor_add(a.t, v.t) AS x FROM arrows a WHERE a.label = v.id ORDER BY a.id DESC LIMIT 1) | 0 15, 1 14, 2 16
          # Common table expressions: one that Spark computes once, and recursive ones
          WITH c AS (SELECT label, tensor_sum_agg(t) AS t, rand(1) AS r FROM arrows GROUP BY label) SELECT $sum(tensor_sub(a.t, b.t)), a.r + b.r < 2 FROM c a JOIN c b ON a.label + 1 = b.label AND a.label = 0 | 9 true
          WITH RECURSIVE r(n, t) AS (SELECT 0, tensor_flip(t) FROM stored WHERE id < 2 UNION ALL SELECT n + 1, tensor_add(t, t) FROM r WHERE $sum < 8) SELECT n, $sum FROM r | 0 3, 0 4, 1 6, 1 8, 2 12
          WITH RECURSIVE r(n, t) AS (SELECT 1, tensor_sum_agg(t) FROM arrows UNION ALL SELECT n + 1, tensor_add(t, x) FROM r JOIN (SELECT label, tensor_sum_agg(t) AS x FROM arrows GROUP BY label) ON label = n) SELECT $sum FROM r | 75, 96, 120
          # Set operations
          SELECT count(*), sum($sum) FROM (SELECT tensor_flip(tensor_flip(t)) AS t FROM stored UNION SELECT t FROM arrows) | 10 75
          SELECT $sum FROM (SELECT tensor_flip(t) AS t FROM stored INTERSECT ALL SELECT t FROM arrows) | 5
          # A union of branches that are partitioned alike needs no shuffle above it
          SELECT $sum(tensor_sum_agg(x)) FROM (SELECT tensor_flip(tensor_sum_agg(t)) AS x FROM stored UNION ALL SELECT tensor_flip(tensor_max_agg(t)) FROM arrows) | 87
          SELECT label, sum($sum(x)) FROM (SELECT label, tensor_flip(tensor_sum_agg(t)) AS x FROM arrows GROUP BY label UNION ALL SELECT label, tensor_flip(tensor_max_agg(t)) FROM arrows GROUP BY label) GROUP BY label | 0 42, 1 31, 2 35
          # Guarded calls that Spark must find to be equal, and aggregates that it must keep apart
          SELECT count(DISTINCT IF(id > 6, $sum, 0)), sum(DISTINCT IF(id > 6, $sum, 0)), count(IF(id > 6, $sum, 0)), $sum(tensor_sum_agg(t)) FROM arrows | 4 33 10 75
          """)
  void queries(String query, String rows) throws Exception {
    both.assertGives(query, rows);
  }

  @Test
  void notInStaysAHashJoin() throws Exception {
    Dataset<Row> query =
        both.assertGives("SELECT $sum FROM stored WHERE $sum NOT IN (FROM range(11))", "11, 12");
    assertThat(Queries.operators(query)).contains("BroadcastHashJoin");
  }

  @Test
  void viewsOfEachKindFuseWithTheirQueries() throws Exception {
    SparkSession spark = both.lifting();
    try {
      spark.sql("CREATE TABLE sources USING tensor LOCATION '%s/arrows'".formatted(folder));
      spark.sql("CREATE VIEW doubled AS SELECT id, tensor_add(t, t) AS t FROM sources");
      spark.sql(
          "CREATE GLOBAL TEMPORARY VIEW flipped AS SELECT id, tensor_flip(t, axes => 0) AS t FROM doubled");
      both.each(
          session ->
              session.sql(
                  "CREATE TEMPORARY VIEW heads AS SELECT id, tensor_slice(t, 1, 3) AS t FROM global_temp.flipped"));
      Dataset<Row> query = both.assertGives("SELECT $sum FROM heads WHERE id > 7", "18, 20");
      assertThat(Plans.tensorExecs(query)).hasSize(1);
    } finally {
      spark.sql("DROP VIEW IF EXISTS global_temp.flipped");
      spark.sql("DROP VIEW IF EXISTS doubled");
      spark.sql("DROP TABLE IF EXISTS sources");
    }
  }

  @Test
  void aCacheUnderTheOperatorIsReadByRowsOrByColumns() throws Exception {
    BothWays own = BothWays.start(folder);
    String numbered = "SELECT id FROM range(5) DISTRIBUTE BY id";
    try {
      own.lifting().sql("CACHE TABLE arrows");
      own.lifting().sql("CACHE TABLE numbers AS " + numbered);
      own.plain().sql(numbered).createOrReplaceTempView("numbers");
      Dataset<Row> tensors = own.assertGives("SELECT $sum FROM arrows WHERE id > 7", "11, 12");
      Dataset<Row> numbers =
          own.assertGives(
              "SELECT tensor_item(tensor_sum_agg(tensor(id)), 'int') FROM (FROM numbers UNION ALL FROM numbers) GROUP BY id",
              "0, 2, 4, 6, 8");
      assertThat(Queries.operators(tensors)).contains("InMemoryTableScan");
      assertThat(Queries.operators(numbers)).contains("InMemoryTableScan");
    } finally {
      own.lifting().catalog().clearCache();
    }
  }

  @Test
  void aCachedResultIsFoundAgainByEitherSession() throws Exception {
    String query = expand("SELECT $sum(tensor_sum_agg(t)) FROM stored GROUP BY label");
    try {
      assertThat(watching(true, () -> rows(both.lifting().sql(query).cache())))
          .containsExactlyInAnyOrder("30", "21", "24");
      for (SparkSession spark : List.of(both.lifting(), both.plain())) {
        Dataset<Row> again = spark.sql(query);
        assertThat(watching(false, () -> rows(again))).containsExactlyInAnyOrder("30", "21", "24");
        assertThat(Queries.operators(again)).contains("InMemoryTableScan");
      }
    } finally {
      both.lifting().catalog().clearCache();
    }
  }
}
