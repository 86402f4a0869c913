package dev.tandem.freshness;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.mllib.linalg.Vectors;
import org.apache.spark.mllib.regression.LabeledPoint;
import org.apache.spark.mllib.tree.GradientBoostedTrees;
import org.apache.spark.mllib.tree.configuration.BoostingStrategy;
import org.apache.spark.mllib.tree.model.GradientBoostedTreesModel;

/** Spark MLlib's gradient-boosted trees, with the same hyperparameters for every scenario. */
record BoostedTreeModel(GradientBoostedTreesModel model) {
  private static final int TREE_COUNT = 40;
  private static final int MAX_DEPTH = 6;
  private static final int MAX_BINS = 128;

  /** MLlib's gradient of the squared error is twice the residual. */
  private static final double LEARNING_RATE = 0.12;

  static BoostedTreeModel fit(JavaSparkContext spark, List<double[]> inputs, double[] labels) {
    BoostingStrategy strategy = BoostingStrategy.defaultParams("Regression");
    strategy.setNumIterations(TREE_COUNT);
    strategy.setLearningRate(LEARNING_RATE);
    strategy.treeStrategy().setMaxDepth(MAX_DEPTH);
    strategy.treeStrategy().setMaxBins(MAX_BINS);
    strategy.treeStrategy().setMinInstancesPerNode(Math.clamp(labels.length / 50, 1, 20));
    // Parallelized data is serialized into each task, and training runs hundreds of jobs, so the
    // rows are broadcast once instead.
    Broadcast<List<double[]>> broadcastInputs = spark.broadcast(new ArrayList<>(inputs));
    Broadcast<double[]> broadcastLabels = spark.broadcast(labels);
    JavaRDD<LabeledPoint> points =
        spark
            .parallelize(List.of(0), 1)
            .flatMap(_ ->
                IntStream.range(0, broadcastLabels.value().length)
                    .mapToObj(row ->
                        new LabeledPoint(
                            broadcastLabels.value()[row],
                            Vectors.dense(broadcastInputs.value().get(row))))
                    .iterator());
    return new BoostedTreeModel(GradientBoostedTrees.train(points, strategy));
  }

  double computeMeanAbsoluteError(List<double[]> inputs, double[] labels) {
    return IntStream.range(0, labels.length)
        .mapToDouble(row -> Math.abs(predict(inputs.get(row)) - labels[row]))
        .average()
        .orElseThrow();
  }

  /**
   * Sums the weighted trees. MLlib's own {@code predict} uses BLAS for this, and prints a warning
   * if there is no native library.
   */
  private double predict(double[] input) {
    return IntStream.range(0, model.numTrees())
        .mapToDouble(
            tree -> model.treeWeights()[tree] * model.trees()[tree].predict(Vectors.dense(input)))
        .sum();
  }
}
