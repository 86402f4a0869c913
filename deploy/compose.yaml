# Kafka, Redis and each of Tandem's roles in a container of its own:
#   export TANDEM_TOKEN=$(openssl rand -hex 24)
#   docker compose -f deploy/compose.yaml up --build
#   docker compose -f deploy/compose.yaml run --rm batch
# TANDEM_PROJECT names the project's directory; by default it is the card example.
x-tandem: &tandem
  image: tandem
  pull_policy: never
  environment:
    TANDEM_KAFKA: kafka:9092
    TANDEM_LAKE: /lake
    TANDEM_STORE: redis://redis:6379
    TANDEM_LISTEN: 0.0.0.0
    TANDEM_TOKENS_ADMIN: ${TANDEM_TOKEN:?Set TANDEM_TOKEN to a secret of 16 or more characters}
    TANDEM_SERVER: http://serve:7070
    TANDEM_SERVER_TOKEN: ${TANDEM_TOKEN}
  volumes:
    - ${TANDEM_PROJECT:-../examples/card-fraud}:/project:ro
    - lake:/lake
  depends_on:
    kafka:
      condition: service_healthy
    redis:
      condition: service_started
  stop_grace_period: 1m

services:
  kafka:
    image: apache/kafka:4.4.0
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-cluster.sh, cluster-id, --bootstrap-server, "kafka:9092"]
      interval: 10s
      retries: 12

  # It holds nothing that a server cannot load again from the lake.
  redis:
    image: redis:8
    command: [--save, "", --maxmemory-policy, noeviction]

  speed:
    <<: *tandem
    command: [speed]
    restart: unless-stopped

  # Only this service builds the image: concurrent builds of one tag conflict.
  serve:
    <<: *tandem
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    pull_policy: build
    command: [serve]
    restart: unless-stopped
    ports:
      - 127.0.0.1:7070:7070

  batch:
    <<: *tandem
    command: [batch, --in-service]
    profiles: [jobs]

volumes:
  kafka: {}
  lake: {}
