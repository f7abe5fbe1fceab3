{{- $name := include "seatkeeper.name" . }}
{{- $port := toString .Values.webhook.port }}
{{- $channel := and .Values.channel.enabled (toString .Values.channel.port) }}
{{- if eq (toString $channel) $port }}{{ fail "channel.port and webhook.port are the same. Change one of them." }}{{ end }}
{{- $http := toString .Values.httpPort }}
{{- if has $http (list $port (toString $channel)) }}{{ fail "httpPort is the same as webhook.port or channel.port. Change one of them." }}{{ end }}
{{- $certManager := .Values.webhook.certManager.enabled -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "seatkeeper.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    type: RollingUpdate
    rollingUpdate:
      {{- /* On the host's network a new pod needs a node whose ports are free. */}}
      maxUnavailable: {{ ternary 1 0 .Values.hostNetwork }}
      maxSurge: {{ ternary 0 1 .Values.hostNetwork }}
  selector:
    matchLabels:
      {{- include "seatkeeper.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "seatkeeper.selector" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- /* The API server is in no mesh, so it cannot speak a mesh's mutual TLS. */}}
      {{- $mesh := dict "traffic.sidecar.istio.io/excludeInboundPorts" $port "config.linkerd.io/skip-inbound-ports" $port }}
      annotations:
        {{- merge dict (.Values.podAnnotations | default dict) $mesh | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ $name }}
      {{- include "seatkeeper.pod" . | nindent 6 }}
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "seatkeeper.selector" $ | nindent 14 }}
        {{- end }}
      containers:
        - name: operator
          {{- include "seatkeeper.container" . | nindent 10 }}
          env:
            # A value of its own, where Kustomize and admission policies can rewrite it.
            - name: SIDECAR_IMAGE
              value: {{ include "seatkeeper.image" . | quote }}
            {{- if .Values.hostNetwork }}
            # The host name is now the node's, which need not be unique.
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            {{- end }}
            {{- $tuning := dict "MALLOC_ARENA_MAX" "1" "NODE_OPTIONS" "--max-semi-space-size=4" }}
            {{- range .Values.env }}{{ $tuning = omit $tuning .name }}{{ end }}
            # Fewer malloc arenas save memory, and a larger young generation saves garbage collection.
            {{- range $variable, $value := $tuning }}
            - name: {{ $variable }}
              value: {{ $value | quote }}
            {{- end }}
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          args:
            - operator
            - --name={{ $name }}
            - --namespace={{ .Release.Namespace }}
            - --webhook-name={{ $name }}
            - --webhook-port={{ $port }}
            - --http-port={{ $http }}
            {{- with $channel }}
            - --channel-port={{ . }}
            {{- end }}
            {{- if .Values.rbac.podLogs }}
            - --pod-logs
            {{- end }}
            - --log-level={{ .Values.logLevel }}
            - --sidecar-image=$(SIDECAR_IMAGE)
            - --sidecar-pull-policy={{ .Values.image.pullPolicy }}
            - {{ print "--sidecar-resources=" (.Values.sidecar.resources | default dict | toJson) | squote }}
            {{- range .Values.sidecar.pullSecrets }}
            - --sidecar-pull-secret={{ . }}
            {{- end }}
            {{- range .Values.allowedAddresses }}
            - {{ print "--allow-address=" . | quote }}
            {{- end }}
            {{- range .Values.mskHosts }}
            - --msk-host={{ . }}
            {{- end }}
            {{- with .Values.clusterName }}
            - --cluster-name={{ . }}
            {{- end }}
            {{- range .Values.watchNamespaces }}
            - --watch-namespace={{ . }}
            {{- end }}
            {{- if $certManager }}
            - --certificate-dir=/etc/seatkeeper/tls
            {{- end }}
          ports:
            - {name: webhook, containerPort: {{ $port }}, protocol: TCP}
            - {name: http, containerPort: {{ $http }}, protocol: TCP}
            {{- with $channel }}
            - {name: channel, containerPort: {{ . }}, protocol: TCP}
            {{- end }}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 90
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            # Goes on admitting pods until the Service has dropped this one.
            preStop:
              sleep: {seconds: 3}
          {{- if $certManager }}
          volumeMounts:
            - {name: tls, mountPath: /etc/seatkeeper/tls, readOnly: true}
      volumes:
        - name: tls
          secret:
            secretName: {{ $name }}-tls
          {{- end }}
