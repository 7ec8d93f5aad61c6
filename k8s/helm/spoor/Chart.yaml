apiVersion: v2
name: spoor
description: Change replication as Apache Camel routes
type: application
version: 0.2.0
appVersion: 0.2.0
