package io.sparktensor.examples;

import static io.sparktensor.spark.TensorFunctions.tensor;
import static io.sparktensor.spark.TensorFunctions.tensor_div;
import static io.sparktensor.spark.TensorFunctions.tensor_l2_normalize;
import static io.sparktensor.spark.TensorFunctions.tensor_matmul;
import static io.sparktensor.spark.TensorFunctions.tensor_mul;
import static io.sparktensor.spark.TensorFunctions.tensor_stack_agg;
import static io.sparktensor.spark.TensorFunctions.tensor_sum;
import static io.sparktensor.spark.TensorFunctions.tensor_to_array;
import static io.sparktensor.spark.TensorFunctions.tensor_topk;
import static io.sparktensor.spark.TensorFunctions.tensor_transpose;
import static io.sparktensor.spark.TensorFunctions.tensor_unsqueeze;
import static org.apache.spark.sql.functions.col;

import java.io.IOException;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * Finds the stored vectors nearest to each query: {@code Search [ROWS [FOLDER]]}. A query is a
 * varying number of token embeddings and a mask that says which of them count.
 */
public final class Search {
  private static final int STORED = 10_000;
  private static final int DIMENSIONS = 64;
  private static final int NEIGHBOURS = 10;

  private Search() {}

  /** The stored vectors' ids must count from 0, so that a place in the matrix is an id. */
  static Dataset<Row> search(Dataset<Row> queries, Dataset<Row> stored) {
    // A scalar subquery is the same for every row, so each executor uploads it once.
    Column vectors = stored.agg(tensor_stack_agg(tensor(col("embedding")), col("id"))).scalar();
    Column matrix = tensor_transpose(tensor_l2_normalize(vectors));
    Column embedding = tensor_l2_normalize(maskedMean(col("tokens"), col("mask")));
    Column nearest = tensor_topk(tensor_matmul(embedding, matrix), NEIGHBOURS);
    return queries.select(
        col("id"),
        tensor_to_array(embedding, "float").as("embedding"),
        tensor_to_array(nearest.getField("indices"), "bigint").as("neighbours"),
        tensor_to_array(nearest.getField("values"), "float").as("scores"));
  }

  private static Column maskedMean(Column tokens, Column mask) {
    Column weights = tensor_unsqueeze(tensor(mask, "float32"), 1);
    return tensor_div(tensor_sum(tensor_mul(tokens, weights), 0), tensor_sum(weights));
  }

  private static String randomVector(int seed) {
    return "transform(sequence(1, " + DIMENSIONS + "), i -> float(randn(" + seed + ")))";
  }

  static void run(MadeUpJob job) {
    Dataset<Row> stored =
        job.save("stored", job.ids(STORED).selectExpr("id", randomVector(1) + " AS embedding"));
    Dataset<Row> queries =
        job.save(
            "queries",
            job.ids(job.rows())
                .selectExpr("id", "sequence(0, pmod(hash(id), 32)) AS places")
                .selectExpr(
                    "id",
                    "transform(places, place -> " + randomVector(100) + ") AS tokens",
                    "transform(places, place -> place = 0 OR rand(200) < 0.8) AS mask"));
    job.save("results", search(queries, stored)).select("id", "neighbours").show(3, false);
  }

  public static void main(String[] arguments) throws IOException {
    MadeUpJob.run("search", arguments, 500, Search::run);
  }
}
