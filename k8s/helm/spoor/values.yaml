image:
  repository: spoor
  # By default the chart's appVersion.
  tag: ""
  pullSecrets: []

# The replicas of a job whose source is Kafka form one consumer group: see values-kafka-source.yaml.
replicas: 2

# The text of each file in routes/jobs/ and routes/, by its name without .yaml. Running pods apply an edit.
#   jobs:
#     shop: |
#       source: "{{file:secrets/shop-source}}"
#       target: "{{file:secrets/shop-target}}"
jobs: {}
routes: {}

# The text of application.properties. An edit rolls the pods.
properties: ""

# An existing Secret. Each of its keys is a file in secrets/.
secretName: spoor

# An image with more jars in /jars, which join lib/: see overlays/components/Dockerfile.
libImage: ""

# A volume for spoor-state/, where an endpoint job without a `state` address keeps its SQLite file. It needs replicas: 1.
stateVolume:
  enabled: false
  size: 1Gi
  storageClassName: ""

resources:
  requests: { cpu: 100m, memory: 256Mi, ephemeral-storage: 256Mi }
  limits: { cpu: "2", memory: 1Gi, ephemeral-storage: 8Gi }

# More variables, such as JAVA_OPTS.
env: {}

# The port of the status page, the metrics and the health checks. Running pods use a rotated token or certificate.
port:
  # The key in secretName whose value each request needs as its token. Empty for none.
  tokenKey: ""
  # An existing Secret of the type kubernetes.io/tls. Empty for plain HTTP.
  tlsSecretName: ""

networkPolicy:
  enabled: true
  # The peers that may reach the port. An empty list admits none.
  from:
    - namespaceSelector:
        matchLabels: { kubernetes.io/metadata.name: monitoring }

# Needs the Prometheus Operator.
serviceMonitor:
  enabled: false
  # With port.tlsSecretName. By default the certificate must name RELEASE.NAMESPACE.svc, and the Secret's ca.crt verifies it.
  tlsConfig: {}
