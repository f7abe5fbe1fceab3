# One image serves as the operator and as the injected sidecar.
image:
  # Where you pushed it. Empty suits an image that is loaded on the nodes.
  registry: ""
  repository: seatkeeper
  # Empty means the chart's appVersion.
  tag: ""
  # sha256:..., to pin the image.
  digest: ""
  pullPolicy: IfNotPresent
  # Names of pull Secrets in the release's namespace.
  pullSecrets: []

# The first part of every default instance id. Empty means a digest of the kube-system namespace's UID.
# Clusters that share a group need different names. Changing it gives each pod a new id at its next start.
clusterName: ""

# Limits the operator, its permissions and its webhook to these namespaces, which must exist. Empty means all.
watchNamespaces: []

logLevel: info

# All replicas serve the webhook, and one acts. Two or more get a disruption budget.
replicas: 2
# For several dozen groups. For 1,000, request 300m and 320Mi, and 64Mi more for each 1,000 pods in Proxy mode.
# The memory limit decides how many sidecars may report: 2,048 under 512Mi, and 10,240 under 1Gi.
resources:
  requests: { cpu: 50m, memory: 192Mi }
  limits: { memory: 512Mi }
# More variables for the operator, as in a container's env.
env: []
podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}
# For an API server that cannot reach pods, as on EKS with another CNI. Each replica then takes httpPort, webhook.port
# and channel.port on a node of its own.
hostNetwork: false
# For probes and metrics.
httpPort: 8080
serviceAccount:
  # Such as eks.amazonaws.com/role-arn, for MSK's IAM login.
  annotations: {}

# Link-local or cloud metadata ranges, such as 169.254.171.0/24, that the operator may connect to. It refuses all others.
allowedAddresses: []
# Names of your own for MSK brokers, or domains such as .kafka.example.com. Only these and Amazon's are sent IAM tokens.
mskHosts: []

# The sidecar of pods in Proxy mode. Changes reach a pod at its next start.
sidecar:
  # For about 25 MB/s. Each 100 MB/s takes 80m. They are fitted to each pod, so that it keeps its QoS class and stays
  # within its LimitRanges. A ConsumerGroup's spec.sidecar.resources replaces them.
  resources:
    requests: { cpu: 20m, memory: 64Mi }
    limits: { memory: 256Mi }
  # Names of pull Secrets, which must exist in each consumer's namespace.
  pullSecrets: []

crd:
  # Turn off for a second release in one cluster. Uninstalling never removes the CRD.
  install: true

rbac:
  # The only Secrets, by name, that the operator may get in watched namespaces. Empty means any. It can never list them.
  secretNames: []
  # Lets the operator open pod logs, to see an app exit before its mesh proxy does. Turn it on for Env-mode pods beside a
  # proxy that is slow to stop, or their scale-downs wait for it. In Proxy mode the sidecar reports the app's leave.
  podLogs: false
  # Adds ConsumerGroups to the built-in view, edit and admin roles.
  aggregate: true

webhook:
  port: 9443
  # How long a pod's creation waits for the operator before going on without it.
  timeoutSeconds: 5
  # By default the operator makes and renews its own certificate.
  certManager:
    enabled: false
    # Empty means a self-signed CA of the release's own. Another issuer must fill in ca.crt.
    issuerRef: {}

# Sidecars call the operator on this port, to report on their consumers. Changes reach a pod at its next start.
channel:
  enabled: true
  port: 9444

networkPolicy:
  enabled: false
  # Peers that may call the webhook. Empty means any, since the API server's address differs between clusters.
  webhookFrom: []
  # Peers that may call the channel. Empty means the pods with Seatkeeper's label, in any namespace.
  channelFrom: []
  # Peers that may scrape metrics. Empty means any.
  metricsFrom: []
  # Egress rules, which must cover DNS, the API server and the brokers. Empty leaves egress open.
  egress: []

monitoring:
  # Added to the monitors and the rules, for a Prometheus that selects them by label.
  labels: {}
  # PodMonitors for the operator and the sidecars. Needs the Prometheus Operator's CRDs.
  monitors:
    enabled: false
    interval: 30s
  # A PrometheusRule. Needs the same CRDs. With several releases in one cluster, enable it in one.
  alerts:
    enabled: false
    # Names of alerts to leave out.
    disabled: []
    # Added to every alert, for routing.
    labels: {}
    # Where your people can read docs/runbooks.md. Each alert then links to its entry.
    runbookUrl: ""
  # A ConfigMap that Grafana's dashboard sidecar picks up by its labels.
  dashboard:
    enabled: false
    labels:
      grafana_dashboard: "1"
    annotations: {}
