{{- $policy := .Values.networkPolicy }}
{{- if $policy.enabled -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "seatkeeper.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "seatkeeper.selector" . | nindent 6 }}
  policyTypes: [Ingress{{ if $policy.egress }}, Egress{{ end }}]
  ingress:
    - ports:
        - {port: {{ .Values.webhook.port }}, protocol: TCP}
      {{- with $policy.webhookFrom }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- if .Values.channel.enabled }}
    - ports:
        - {port: {{ .Values.channel.port }}, protocol: TCP}
      from:
        {{- with $policy.channelFrom }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        - namespaceSelector: {}
          podSelector:
            matchLabels:
              seatkeeper.dev/enabled: "true"
        {{- end }}
    {{- end }}
    - ports:
        - {port: {{ .Values.httpPort }}, protocol: TCP}
      {{- with $policy.metricsFrom }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
  {{- with $policy.egress }}
  egress:
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
