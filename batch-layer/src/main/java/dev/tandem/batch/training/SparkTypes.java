package dev.tandem.batch.training;

import dev.tandem.features.value.Type;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;

/** Maps Tandem's types to Spark SQL types. */
final class SparkTypes {
  private SparkTypes() {}

  static DataType toDataType(Type type) {
    return switch (type) {
      case Type.Simple.STRING -> DataTypes.StringType;
      case Type.Simple.LONG -> DataTypes.LongType;
      case Type.Simple.DOUBLE -> DataTypes.DoubleType;
      case Type.Simple.BOOLEAN -> DataTypes.BooleanType;
      case Type.Simple.TIMESTAMP -> DataTypes.TimestampType;
      case Type.Decimal(int precision, int scale) -> DataTypes.createDecimalType(precision, scale);
      case Type.ListOf(Type element) -> DataTypes.createArrayType(toDataType(element));
      case Type.MapOf(Type key, Type value) ->
          DataTypes.createMapType(toDataType(key), toDataType(value));
    };
  }
}
