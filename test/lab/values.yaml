image:
  registry: localhost
  repository: seatkeeper
  tag: lab
  pullPolicy: Never
# A request is also a weight. On a full machine a heavier sidecar starves the apps, which request nothing.
sidecar:
  resources:
    requests: { cpu: 2m }
# For the test of an Env-mode pod beside a slow mesh proxy.
rbac:
  podLogs: true
