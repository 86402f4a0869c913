package dev.tandem.features.plan;

import com.dynatrace.hash4j.hashing.Hashing;
import dev.tandem.features.aggregate.AggregateCall;
import dev.tandem.features.aggregate.AggregateInput;
import dev.tandem.features.codec.ByteWriter;
import dev.tandem.features.expression.Expression;
import dev.tandem.features.timeline.WindowedFeature;
import dev.tandem.features.value.Field;
import dev.tandem.features.value.TimestampFormat;
import dev.tandem.features.value.Type;
import dev.tandem.features.window.RefreshPolicy;
import dev.tandem.features.window.TimeGrid;
import dev.tandem.features.window.Window;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Hashes the parts of a definition that determine what stored state means.
 *
 * <p>Fingerprints are stored in manifests and in the names of topics and stores, so every literal
 * in this class is a stored format, and must not follow a renamed Java type. Encode a new setting
 * only where a definition uses it, so that existing definitions keep their fingerprints.
 */
final class Fingerprint {
  private static final int ENCODING_VERSION = 1;

  private Fingerprint() {}

  static String hashPlan(Plan plan) {
    return hashParts(
        Stream.concat(
                plan.sources().stream().map(Source::computeFingerprint),
                plan.aggregations().stream().map(Aggregation::getFingerprint))
            .toList());
  }

  static String hashSource(Source source) {
    return hashParts(
        List.of(
            source.name(),
            source.topic(),
            encodeFormat(source.format()),
            encodeList(source.columns().fields(), Fingerprint::encodeField),
            source.columns().zone().getId(),
            source.time().sql(),
            encodeExpression(source.arrival()),
            encodeList(source.id(), String::valueOf),
            encodeList(source.checks(), Fingerprint::encodeCheck)));
  }

  /** JSON and Avro keep the encoding of the boolean that stored fingerprints were computed from. */
  private static String encodeFormat(String format) {
    return switch (format) {
      case Source.JSON_FORMAT -> "false";
      case Source.AVRO_FORMAT -> "true";
      default -> format;
    };
  }

  /** Hashes an aggregation; {@code refresh} is null for live features. */
  static String hashAggregation(
      FeatureView view,
      @Nullable RefreshPolicy refresh,
      List<AggregateArgument> arguments,
      List<WindowedFeature> features) {
    return hashParts(
        List.of(
            view.source().computeFingerprint(),
            encodeList(view.key(), String::valueOf),
            encodeExpression(view.where()),
            refresh == null
                ? "null"
                : "Refresh[step=" + encodeGrid(refresh.step()) + ", after=" + refresh.delay() + "]",
            encodeList(arguments, AggregateArgument::toSql),
            encodeList(features, feature -> encodeCall(feature.call())),
            encodeList(features, feature -> encodeWindow(feature.window()))));
  }

  private static String hashParts(List<String> parts) {
    ByteWriter out = new ByteWriter().writeLong(ENCODING_VERSION);
    parts.forEach(out::writeString);
    return HexFormat.of().toHexDigits(Hashing.xxh3_64().hashBytesToLong(out.takeBytes()));
  }

  private static <T> String encodeList(List<T> items, Function<T, String> encoder) {
    return items.stream().map(encoder).collect(Collectors.joining(", ", "[", "]"));
  }

  private static String encodeExpression(@Nullable Expression expression) {
    return expression == null ? "" : expression.sql();
  }

  private static String encodeField(Field field) {
    return field.name()
        + ": "
        + switch (field.timestampFormat()) {
          case TimestampFormat.Iso _ -> encodeType(field.type());
          case TimestampFormat.Epoch epoch -> "timestamp(" + epoch.unit() + ")";
          case TimestampFormat.Patterned patterned -> "timestamp(" + patterned.pattern() + ")";
        };
  }

  private static String encodeType(Type type) {
    return switch (type) {
      case Type.Simple.STRING -> "string";
      case Type.Simple.LONG -> "long";
      case Type.Simple.DOUBLE -> "double";
      case Type.Simple.BOOLEAN -> "boolean";
      case Type.Simple.TIMESTAMP -> "timestamp";
      case Type.Decimal(int precision, int scale) -> "decimal(" + precision + "," + scale + ")";
      case Type.ListOf(Type element) -> "list<" + encodeType(element) + ">";
      case Type.MapOf(Type key, Type value) ->
          "map<" + encodeType(key) + "," + encodeType(value) + ">";
    };
  }

  private static String encodeCheck(RowCheck check) {
    return "check "
        + check.name()
        + " ("
        + check.expect().sql()
        + ") "
        + switch (check.action()) {
          case QUARANTINE -> "QUARANTINE";
          case WARN -> "WARN";
          case BLOCK -> "BLOCK";
        };
  }

  private static String encodeCall(AggregateCall call) {
    return "Formula[function=%s, input=%s, parameter=%s, by=%s]"
        .formatted(
            call.function(), encodeInput(call.input()), call.parameter(), encodeInput(call.by()));
  }

  private static String encodeInput(@Nullable AggregateInput input) {
    return input == null
        ? "null"
        : "Input[index=" + input.index() + ", type=" + encodeType(input.type()) + "]";
  }

  private static String encodeWindow(Window window) {
    return switch (window) {
      case Window.Sliding(long length) -> "Sliding[length=" + length + "]";
      case Window.Stepped(long length, TimeGrid step) ->
          "Stepped[length=" + length + ", step=" + encodeGrid(step) + "]";
      case Window.Hopping(long length, TimeGrid step) ->
          "Hopping[length=" + length + ", step=" + encodeGrid(step) + "]";
      case Window.CalendarHopping(long units, TimeGrid step) ->
          "CalendarHopping[units=" + units + ", step=" + encodeGrid(step) + "]";
      case Window.Session(long gap) -> "Session[gap=" + gap + "]";
      case Window.Lifetime _ -> "Lifetime[]";
      case Window.Offset(Window inner, long offset) ->
          "Offset[window=" + encodeWindow(inner) + ", by=" + offset + "]";
    };
  }

  private static String encodeGrid(TimeGrid step) {
    return switch (step) {
      case TimeGrid.Elapsed(long length) -> "Elapsed[length=" + length + "]";
      case TimeGrid.Calendar calendar -> {
        String unit =
            switch (calendar.unit()) {
              case DAYS -> "Days";
              case WEEKS -> "Weeks";
              case MONTHS -> "Months";
              default ->
                  throw new IllegalArgumentException("No encoding for unit " + calendar.unit());
            };
        yield "Calendar[count="
            + calendar.count()
            + ", unit="
            + unit
            + ", zone="
            + calendar.zone().getId()
            + "]";
      }
    };
  }
}
