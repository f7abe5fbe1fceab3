{{- define "seatkeeper.rules.watched" }}
- apiGroups: [seatkeeper.dev]
  resources: [consumergroups]
  verbs: [get, list, watch]
- apiGroups: [seatkeeper.dev]
  resources: [consumergroups/status]
  verbs: [patch]
- apiGroups: [apps]
  resources: [statefulsets]
  verbs: [get, list, watch]
# To say so when a ConsumerGroup names a Deployment.
- apiGroups: [apps]
  resources: [deployments]
  verbs: [get]
# Deletion and eviction replace a pod that missed injection.
- apiGroups: [""]
  resources: [pods]
  verbs: [get, list, watch, delete]
- apiGroups: [""]
  resources: [pods/eviction]
  verbs: [create]
{{- if .Values.rbac.podLogs }}
# The end of an app's log shows its exit while a mesh proxy keeps the pod alive. One byte at most is read, and none kept.
- apiGroups: [""]
  resources: [pods/log]
  verbs: [get]
{{- end }}
# To fit the sidecar into a pod, and to replace no pod that would then be refused.
- apiGroups: [""]
  resources: [limitranges, resourcequotas]
  verbs: [list]
# The readiness gate.
- apiGroups: [""]
  resources: [pods/status]
  verbs: [patch]
# To say so when a pod template names another broker or group than its ConsumerGroup.
- apiGroups: [""]
  resources: [configmaps]
  verbs: [get]
# Kafka credentials that a ConsumerGroup names.
- apiGroups: [""]
  resources: [secrets]
  {{- with .Values.rbac.secretNames }}
  resourceNames: {{ toJson . }}
  {{- end }}
  verbs: [get]
- apiGroups: [""]
  resources: [events]
  verbs: [create]
{{- end }}

{{- define "seatkeeper.rules.cluster" }}
# A seat on an unreachable node is neither held nor released.
- apiGroups: [""]
  resources: [nodes]
  verbs: [get]
{{- if .Values.channel.enabled }}
# Asks which pod a sidecar's token belongs to. Nothing is stored.
- apiGroups: [authentication.k8s.io]
  resources: [tokenreviews]
  verbs: [create]
{{- end }}
{{- if not .Values.clusterName }}
# Its UID names the cluster in instance ids.
- apiGroups: [""]
  resources: [namespaces]
  resourceNames: [kube-system]
  verbs: [get]
{{- end }}
{{- if not .Values.webhook.certManager.enabled }}
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations]
  resourceNames: [{{ include "seatkeeper.name" . }}]
  verbs: [get, patch]
{{- end }}
{{- end }}

{{- define "seatkeeper.rules.own" }}
# Kubernetes cannot limit create by name.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [{{ include "seatkeeper.name" . }}]
  verbs: [get, update]
{{- if not .Values.webhook.certManager.enabled }}
- apiGroups: [""]
  resources: [secrets]
  verbs: [create]
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [{{ include "seatkeeper.name" . }}-webhook]
  verbs: [get, update]
{{- end }}
{{- end }}

{{- $name := include "seatkeeper.name" . -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "seatkeeper.metadata" . | nindent 2 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- include "seatkeeper.grantWatched" (dict "root" . "account" $name "name" $name "rules" (include "seatkeeper.rules.watched" .)) }}
{{- include "seatkeeper.grant" (dict "root" . "account" $name "name" (print $name "-cluster") "rules" (include "seatkeeper.rules.cluster" .)) }}
{{- include "seatkeeper.grant" (dict "root" . "account" $name "name" (print $name "-own") "rules" (include "seatkeeper.rules.own" .) "namespace" .Release.Namespace) }}
