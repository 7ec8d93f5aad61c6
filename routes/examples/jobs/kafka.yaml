# Sends each table's changes to the topic shop.TABLE, in Debezium's format. Put it in routes/jobs/.
source: "{{shop.source}}"
target:
  uri: "kafka:shop.{table}?brokers={{kafka.brokers}}"
  format: debezium
