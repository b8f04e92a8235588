package io.sparktensor.spark.rule;

import static io.sparktensor.spark.testing.Queries.explain;
import static io.sparktensor.spark.testing.Queries.operators;
import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.spark.testing.BothWays;
import io.sparktensor.spark.testing.Plans;
import java.nio.file.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What Spark decides as a query runs still happens around our operators, and changes no answer. */
class AdaptiveTest {
  @TempDir static Path folder;
  private final BothWays both = BothWays.start(folder);

  @BeforeAll
  static void store() {
    BothWays.store(folder);
  }

  @Test
  void partitionsAreCoalescedAndAJoinBecomesABroadcast() throws Exception {
    both.set("spark.sql.shuffle.partitions", "5");
    both.set("spark.sql.autoBroadcastJoinThreshold", "-1");
    both.set("spark.sql.adaptive.autoBroadcastJoinThreshold", "1m");
    Dataset<Row> query =
        both.assertGives(
            """
            SELECT $sum(tensor_add(x, y)) FROM (SELECT id, tensor_flip(t) AS x FROM stored)
            JOIN (SELECT label, tensor_sum_agg(t) AS y FROM arrows GROUP BY label) ON id = label""",
            "33, 25, 29");
    assertThat(operators(query)).contains("BroadcastHashJoin").doesNotContain("SortMergeJoin");
    assertThat(explain(query)).contains("SortMergeJoin", "AQEShuffleRead coalesced");
  }

  @Test
  void aSkewedPartitionIsSplit() throws Exception {
    both.set("spark.sql.shuffle.partitions", "5");
    both.set("spark.sql.autoBroadcastJoinThreshold", "-1");
    both.set("spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes", "1k");
    both.set("spark.sql.adaptive.advisoryPartitionSizeInBytes", "1k");
    Dataset<Row> query =
        both.assertGives(
            """
            SELECT count(*), sum($sum(tensor_add(x, y)))
            FROM (SELECT IF(id < 10, id, 0) AS id, tensor(array(id)) AS x FROM range(0, 1000, 1, 3))
            JOIN (SELECT id, tensor_sum(t) AS y FROM arrows) USING (id)""",
            "1000 " + (999 * 1000 / 2 + 75 + 990 * 3));
    assertThat(explain(query)).contains("SortMergeJoin(skew=true)");
  }

  @ParameterizedTest
  @ValueSource(strings = {"true", "false"})
  void onlyEqualExchangesAndSubqueriesAreReused(String adaptive) throws Exception {
    both.set("spark.sql.adaptive.enabled", adaptive);
    String branches =
        String.join(
            " UNION ALL ",
            branch("tensor_sum_agg(t)", "<"),
            branch("tensor_sum_agg(t)", "<"),
            branch("tensor_sum_agg(t)", ">"),
            branch("tensor_max_agg(t)", "<"));
    Dataset<Row> query = both.assertGives("SELECT $sum FROM (" + branches + ")", "18, 18, 50, 6");
    assertThat(operators(query)).containsOnlyOnce("ReusedExchange");
    assertThat(explain(query)).contains("ReusedSubquery");
  }

  /** Aggregates the rows on one side of id 4. */
  private static String branch(String aggregate, String comparison) {
    return "SELECT %s AS t FROM arrows WHERE id %s (SELECT max($sum) - 8 FROM stored)"
        .formatted(aggregate, comparison);
  }

  @ParameterizedTest
  @ValueSource(strings = {"true", "false"})
  void aCallAmongAJoinsKeysPrunesPartitions(String adaptive) throws Exception {
    both.set("spark.sql.adaptive.enabled", adaptive);
    Dataset<Row> query =
        both.assertGives(
            """
            SELECT /*+ BROADCAST(a) */ $sum(s.t) FROM stored s JOIN arrows a
            ON s.id % 2 = a.id % 2 AND s.label = $sum(a.t) - 3 WHERE a.id < 2 AND a.label = 1""",
            "4, 10");
    assertThat(Plans.metric(Plans.nodes(query, "FileSourceScanExec").get(0), "numFiles")).isOne();
  }
}
