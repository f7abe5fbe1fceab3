image:
  registry: localhost
  repository: seatkeeper
  tag: lab
  pullPolicy: Never
# For the test of an Env-mode pod beside a slow mesh proxy.
rbac:
  podLogs: true
