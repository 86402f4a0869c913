package dev.tandem.features.definition;

import dev.tandem.features.aggregate.AccumulatorFactory;
import dev.tandem.features.aggregate.Aggregate;
import dev.tandem.features.aggregate.AggregateCall;
import dev.tandem.features.aggregate.AggregateInput;
import dev.tandem.features.aggregate.Aggregates;
import dev.tandem.features.expression.Expression;
import dev.tandem.features.expression.ExpressionException;
import dev.tandem.features.expression.Expressions;
import dev.tandem.features.expression.ParsedAggregateCall;
import dev.tandem.features.plan.AggregateArgument;
import dev.tandem.features.plan.Aggregation;
import dev.tandem.features.plan.Alert;
import dev.tandem.features.plan.FeatureView;
import dev.tandem.features.timeline.AggregationSchema;
import dev.tandem.features.timeline.WindowedFeature;
import dev.tandem.features.value.InvalidValueException;
import dev.tandem.features.value.Type;
import dev.tandem.features.window.RefreshPolicy;
import dev.tandem.features.window.Window;
import dev.tandem.features.window.WindowParser;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Compiles the features of one feature view that have the same refresh policy to an {@link
 * Aggregation}. Features share equal inputs and equal accumulator factories.
 */
final class AggregationReader {
  private final ColumnResolver columns;
  private final List<AggregateArgument> arguments = new ArrayList<>();
  private final List<AccumulatorFactory> accumulatorFactories = new ArrayList<>();
  private final List<WindowedFeature> features = new ArrayList<>();

  private AggregationReader(FeatureView view) {
    this.columns = new ColumnResolver(view.source().columns());
  }

  static Aggregation read(
      int aggregationIndex,
      FeatureView view,
      @Nullable RefreshPolicy refresh,
      List<YamlNode> entries,
      boolean withLastEvent) {
    AggregationReader reader = new AggregationReader(view);
    entries.forEach(reader::addFeature);
    if (withLastEvent) {
      AggregateCall last =
          new AggregateCall(
              "max",
              reader.resolveInput(new AggregateArgument(view.source().time(), null)),
              "",
              null);
      reader.addFeature(Alert.LAST_EVENT, "", last, Aggregates.bind(last), new Window.Lifetime());
    }
    List<Type> inputs = reader.arguments.stream().map(argument -> argument.value().type()).toList();
    return new Aggregation(
        aggregationIndex,
        view,
        refresh,
        reader.arguments,
        new AggregationSchema(inputs, reader.accumulatorFactories, reader.features));
  }

  private void addFeature(YamlNode feature) {
    Expression where = feature.find("where").map(columns::compileCondition).orElse(null);
    AggregateInput by =
        feature.find("by").map(sql -> sql.read(text -> resolveInput(text, where))).orElse(null);
    YamlNode aggregateNode = feature.require("agg", "count(*)");
    AggregateCall aggregateCall = aggregateNode.read(sql -> parseCall(sql, where, by));
    Aggregate aggregate = aggregateNode.read(_ -> Aggregates.bind(aggregateCall));
    Window window =
        feature
            .require("window", "sliding 1d")
            .read(text -> WindowParser.parse(text, columns.scope().zone()));
    String text =
        aggregateNode.getText()
            + Stream.of("by", "where", "window")
                .flatMap(key -> feature.find(key).stream())
                .map(part ->
                    (part.name().equals("window") ? " over " : " " + part.name() + " ")
                        + part.getText())
                .collect(Collectors.joining());
    addFeature(feature.name(), text, aggregateCall, aggregate, window);
  }

  private void addFeature(
      String name, String text, AggregateCall aggregateCall, Aggregate aggregate, Window window) {
    if (!accumulatorFactories.contains(aggregate.accumulatorFactory())) {
      accumulatorFactories.add(aggregate.accumulatorFactory());
    }
    features.add(
        new WindowedFeature(
            name,
            text,
            aggregateCall,
            aggregate,
            window,
            accumulatorFactories.indexOf(aggregate.accumulatorFactory())));
  }

  private AggregateCall parseCall(
      String sql, @Nullable Expression where, @Nullable AggregateInput by) {
    ParsedAggregateCall call = Expressions.parseCall(sql);
    Aggregates.validateCall(call.function(), call.arguments().size());
    String argument = call.arguments().getFirst();
    String parameter = call.arguments().size() > 1 ? call.arguments().getLast().strip() : "";
    if (argument.equals("*") && !call.function().equals("count")) {
      throw new InvalidValueException(
          "only count takes *. Name a column, as in " + call.function() + "(amount)");
    }
    AggregateInput input;
    try {
      input =
          !argument.equals("*")
              ? resolveInput(argument, where)
              : where == null ? null : resolveInput("true", where);
    } catch (ExpressionException e) {
      throw new ExpressionException(
          e.getReason(), Math.max(0, sql.indexOf(argument, sql.indexOf('('))) + e.getOffset());
    }
    return new AggregateCall(call.function(), input, parameter, by);
  }

  private AggregateInput resolveInput(String sql, @Nullable Expression where) {
    return resolveInput(new AggregateArgument(columns.compileExpression(sql), where));
  }

  private AggregateInput resolveInput(AggregateArgument argument) {
    int index = arguments.stream().map(AggregateArgument::toSql).toList().indexOf(argument.toSql());
    if (index < 0) {
      index = arguments.size();
      arguments.add(argument);
    }
    return new AggregateInput(index, argument.value().type());
  }
}
