source: "{{shop.source}}"
target: kafka:shop.{table}?brokers=kafka:9092
# The state must outlive a pod, and all replicas share it. So it is a PostgreSQL or MySQL address,
# here the Secret's key shop-target. The default, a SQLite file, cannot be written in these pods.
state: "{{shop.target}}"
