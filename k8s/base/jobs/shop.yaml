source: "{{shop.source}}"
target: "{{shop.target}}"
