# The brokers and the login are in application.properties. No other job may have this group.
source: kafka:shop.public.{table}?groupId=spoor-shop
target: "{{shop.target}}"
