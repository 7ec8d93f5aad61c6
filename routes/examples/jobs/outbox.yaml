# Sends each row that is inserted into outbox(id, topic, payload) to the route in ../outbox.yaml. Put it in routes/jobs/.
source: "{{shop.source}}"
target: direct:outbox
history: true
tables:
  outbox: { deletes: ignore }
