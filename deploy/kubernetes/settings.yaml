# Every role takes its settings from this map and from the secret "tandem", and its first definition from the map "tandem-definition".
apiVersion: v1
kind: ConfigMap
metadata:
  name: tandem
data:
  TANDEM_KAFKA: kafka:9092
  TANDEM_LAKE: hdfs://namenode:8020/tandem
  TANDEM_STORE: redis://redis:6379
  TANDEM_LISTEN: 0.0.0.0
