# Appends each table's changes to changes/TABLE.jsonl. Put it in routes/jobs/.
source: "{{shop.source}}"
target: file:changes
