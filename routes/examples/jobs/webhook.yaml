# Posts each batch of changes as a JSON array. Put it in routes/jobs/.
source: "{{shop.source}}"
target: { uri: "{{webhook.url}}" }
