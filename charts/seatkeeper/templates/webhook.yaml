{{- $name := include "seatkeeper.name" . -}}
apiVersion: v1
kind: Service
metadata:
  {{- include "seatkeeper.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "seatkeeper.selector" . | nindent 4 }}
  ports:
    - {name: https, port: 443, targetPort: webhook, protocol: TCP}
    {{- if .Values.channel.enabled }}
    # The prefix tells a mesh to pass the bytes on as they are.
    - {name: tcp-channel, port: {{ .Values.channel.port }}, targetPort: channel, protocol: TCP}
    {{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: {{ $name }}
  labels:
    {{- include "seatkeeper.labels" . | nindent 4 }}
  annotations:
    # AKS would otherwise rewrite the namespace selector, which shows as drift and makes upgrades conflict.
    admissions.enforcer/disabled: "true"
  {{- if .Values.webhook.certManager.enabled }}
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ $name }}
  {{- end }}
webhooks:
  - name: pods.seatkeeper.dev
    admissionReviewVersions: [v1]
    # The caBundle is written at run time. Even a placeholder here would show as drift.
    clientConfig:
      service:
        name: {{ $name }}
        namespace: {{ .Release.Namespace | quote }}
        path: /inject
        port: 443
    # Pods start even when the operator is down. It replaces those that it missed.
    failurePolicy: Ignore
    reinvocationPolicy: IfNeeded
    sideEffects: None
    timeoutSeconds: {{ .Values.webhook.timeoutSeconds }}
    objectSelector:
      matchLabels:
        seatkeeper.dev/enabled: "true"
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          {{- with .Values.watchNamespaces }}
          operator: In
          values: {{ toJson . }}
          {{- else }}
          operator: NotIn
          values: [kube-system, kube-node-lease]
          {{- end }}
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
        operations: [CREATE]
        scope: Namespaced
