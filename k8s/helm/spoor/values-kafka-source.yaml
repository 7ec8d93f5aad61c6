# Replicas that apply Kafka topics as one consumer group:
#   helm install spoor k8s/helm/spoor -f k8s/helm/spoor/values-kafka-source.yaml
# The Secret needs the keys shop-target and kafka-password.

# A replica beyond the number of partitions stays idle.
replicas: 4

jobs:
  # No other job may have this group.
  shop: |
    source: kafka:shop.public.{table}?groupId=spoor-shop
    target: "{{file:secrets/shop-target}}"

properties: |
  camel.component.kafka.brokers = kafka:9093
  camel.component.kafka.security-protocol = SASL_SSL
  camel.component.kafka.sasl-mechanism = SCRAM-SHA-512
  camel.component.kafka.sasl-jaas-config = org.apache.kafka.common.security.scram.ScramLoginModule required \
    username="spoor" password="{{file:secrets/kafka-password}}";
