package dev.tandem.batch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tandem.batch.ExpressionGenerator.Sample;
import dev.tandem.features.expression.Expression;
import dev.tandem.features.expression.ExpressionException;
import dev.tandem.features.expression.Expressions;
import dev.tandem.features.expression.Scope;
import dev.tandem.features.value.Field;
import dev.tandem.features.value.Type;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.TryEval;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Compares random expressions with Spark SQL. Set {@code expressions.seed} and {@code
 * expressions.rounds} for a different or longer search.
 */
class ExpressionsAgainstSparkTest {
  private static final long SEED = Long.getLong("expressions.seed", 1);
  private static final int ROUNDS = Integer.getInteger("expressions.rounds", 8);
  private static final int ROWS = 60;
  private static final int SAMPLES_PER_QUERY = 40;

  private static SparkSession spark;

  @BeforeAll
  static void startSpark() {
    spark =
        SparkSession.builder()
            .master("local[1]")
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.driver.bindAddress", "127.0.0.1")
            .config("spark.ui.enabled", false)
            .getOrCreate()
            .newSession();
    spark.conf().set("spark.sql.ansi.enabled", true);
    spark.conf().set("spark.sql.datetime.java8API.enabled", true);
    spark
        .sessionState()
        .functionRegistry()
        .createOrReplaceTempFunction(
            "null_on_error", arguments -> new TryEval(arguments.head()), "built-in");
  }

  @AfterAll
  static void stopSpark() {
    spark.stop();
  }

  /** The clocks of New York change at night, and those of São Paulo changed at midnight. */
  @ParameterizedTest
  @ValueSource(strings = {"UTC", "America/New_York", "America/Sao_Paulo"})
  void valuesAndTypesEqualSparks(String zone) {
    spark.conf().set("spark.sql.session.timeZone", zone);
    Random random = new Random(SEED + zone.hashCode());
    Scope scope = new Scope(EdgeCaseRows.getFields(), ZoneId.of(zone));
    List<Object[]> rows =
        Stream.generate(() -> EdgeCaseRows.generateRow(random)).limit(ROWS).toList();
    ExpressionGenerator generator = new ExpressionGenerator(random);
    List<Sample> exact = new ArrayList<>();
    List<Sample> inexact = new ArrayList<>();
    for (int round = 0; round < ROUNDS; round++) {
      int depth = Math.max(0, round % 4 - 1);
      for (char kind : ExpressionGenerator.KINDS.toCharArray()) {
        ExpressionTemplates.of(kind)
            .forEach(template -> exact.add(generator.fillTemplate(template, kind, depth)));
      }
      for (int i = 0; i < 3; i++) {
        ExpressionTemplates.INEXACT
            .lines()
            .forEach(template -> inexact.add(generator.fillTemplate(template, 'D', depth)));
      }
    }

    assertThat(findDifferences(exact, scope, rows, 0)).isEmpty();
    assertThat(findDifferences(inexact, scope, rows, 2)).isEmpty();
  }

  private static List<String> findDifferences(
      List<Sample> samples, Scope scope, List<Object[]> rows, int maxUlps) {
    StructType schema = new StructType();
    for (Field field : scope.fields()) {
      schema = schema.add(field.name(), toSparkType(field.type()));
    }
    Dataset<Row> table =
        spark.createDataFrame(rows.stream().map(RowFactory::create).toList(), schema);
    List<String> differences = new ArrayList<>();
    for (int start = 0; start < samples.size(); start += SAMPLES_PER_QUERY) {
      List<Sample> batch =
          samples.subList(start, Math.min(start + SAMPLES_PER_QUERY, samples.size()));
      Dataset<Row> query =
          table.selectExpr(
              batch.stream()
                  .map(sample -> sample.sparkSql() + " as result")
                  .toArray(String[]::new));
      List<Row> results = query.collectAsList();
      for (int column = 0; column < batch.size(); column++) {
        Expression expression = compile(batch.get(column).sql(), scope);
        Expression reread = compile(expression.sql(), scope);
        assertThat(reread.sql()).isEqualTo(expression.sql());
        DataType type = query.schema().fields()[column].dataType();
        if (!type.equals(toSparkType(expression.type()))
            || !reread.type().equals(expression.type())) {
          differences.add("%s is a %s, not a %s%n".formatted(expression, expression.type(), type));
          continue;
        }
        for (int i = 0; i < rows.size(); i++) {
          Object[] row = rows.get(i);
          Object value = expression.evaluate(row);
          Object expected = results.get(i).get(column);
          assertThat(reread.evaluate(row)).as(expression.sql()).isEqualTo(value);
          if (!isEqualWithinUlps(value, expected, maxUlps)) {
            List<String> inputs =
                expression.slots().stream()
                    .map(slot -> scope.fields().get(slot).name() + "=" + row[slot])
                    .toList();
            differences.add(
                "%s gives %s, not %s, for %s%n".formatted(expression, value, expected, inputs));
            break;
          }
        }
      }
    }
    return differences;
  }

  private static Expression compile(String sql, Scope scope) {
    try {
      return Expressions.compile(sql, scope);
    } catch (ExpressionException e) {
      throw new AssertionError("Spark accepts " + sql, e);
    }
  }

  private static boolean isEqualWithinUlps(Object value, Object expected, int maxUlps) {
    return Objects.equals(value, expected)
        || (value instanceof Double a
            && expected instanceof Double b
            && Math.abs(a - b) < maxUlps * Math.ulp(b));
  }

  private static DataType toSparkType(Type type) {
    return DataType.fromDDL(type.toString().replace("list", "array"));
  }
}
