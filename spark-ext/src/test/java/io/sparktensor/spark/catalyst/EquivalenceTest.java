package io.sparktensor.spark.catalyst;

import static io.sparktensor.spark.catalyst.Queries.rows;
import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.spark.catalyst.plan.TensorRule;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The rule changes no answer: with it excluded, every call runs row by row where it was written.
 */
class EquivalenceTest {
  private static SparkSession lifting;
  private static SparkSession plain;

  @BeforeAll
  static void start() {
    lifting = Queries.session();
    plain = Queries.session();
    plain.conf().set("spark.sql.optimizer.excludedRules", new TensorRule().ruleName());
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
    String query = template.replace("$sum", "tensor_item(tensor_sum(t), 'int')");
    Dataset<Row> lifted = lifting.sql(query);
    Dataset<Row> expected = plain.sql(query);
    assertThat(rows(lifted)).isNotEmpty().containsExactlyInAnyOrderElementsOf(rows(expected));
    assertThat(lifted.schema()).isEqualTo(expected.schema());
    assertThat(Queries.explain(lifted)).contains("TensorExec");
    assertThat(Queries.explain(expected)).doesNotContain("TensorExec");
  }
}
