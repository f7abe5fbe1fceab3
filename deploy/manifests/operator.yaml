# Rendered from charts/seatkeeper by deploy/render.sh.
---
# Source: seatkeeper/templates/disruption-budget.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: seatkeeper
  namespace: "seatkeeper"
  labels:
    app.kubernetes.io/name: seatkeeper
    app.kubernetes.io/instance: "seatkeeper"
    app.kubernetes.io/version: "0.1.0"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: seatkeeper
      app.kubernetes.io/instance: "seatkeeper"
      app.kubernetes.io/component: operator

---
# Source: seatkeeper/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: seatkeeper
  namespace: "seatkeeper"
  labels:
    app.kubernetes.io/name: seatkeeper
    app.kubernetes.io/instance: "seatkeeper"
    app.kubernetes.io/version: "0.1.0"
---
# Source: seatkeeper/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/instance: seatkeeper
    app.kubernetes.io/name: seatkeeper
    app.kubernetes.io/version: 0.1.0
  name: seatkeeper
rules:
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
    verbs: [get]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
---
# Source: seatkeeper/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/instance: seatkeeper
    app.kubernetes.io/name: seatkeeper
    app.kubernetes.io/version: 0.1.0
  name: seatkeeper-cluster
rules:
  # A seat on an unreachable node is neither held nor released.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get]
  # Asks which pod a sidecar's token belongs to. Nothing is stored.
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  # Its UID names the cluster in instance ids.
  - apiGroups: [""]
    resources: [namespaces]
    resourceNames: [kube-system]
    verbs: [get]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [seatkeeper]
    verbs: [get, patch]
---
# Source: seatkeeper/templates/user-roles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: seatkeeper-edit
  labels:
    app.kubernetes.io/name: seatkeeper
    app.kubernetes.io/instance: "seatkeeper"
    app.kubernetes.io/version: "0.1.0"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [seatkeeper.dev]
    resources: [consumergroups]
    verbs: [create, update, patch, delete, deletecollection]
---
# Source: seatkeeper/templates/user-roles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: seatkeeper-view
  labels:
    app.kubernetes.io/name: seatkeeper
    app.kubernetes.io/instance: "seatkeeper"
    app.kubernetes.io/version: "0.1.0"
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [seatkeeper.dev]
    resources: [consumergroups]
    verbs: [get, list, watch]

---
# Source: seatkeeper/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: seatkeeper
    app.kubernetes.io/name: seatkeeper
    app.kubernetes.io/version: 0.1.0
  name: seatkeeper
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: seatkeeper
subjects:
  - kind: ServiceAccount
    name: seatkeeper
    namespace: "seatkeeper"
---
# Source: seatkeeper/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: seatkeeper
    app.kubernetes.io/name: seatkeeper
    app.kubernetes.io/version: 0.1.0
  name: seatkeeper-cluster
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: seatkeeper-cluster
subjects:
  - kind: ServiceAccount
    name: seatkeeper
    namespace: "seatkeeper"
---
# Source: seatkeeper/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/instance: seatkeeper
    app.kubernetes.io/name: seatkeeper
    app.kubernetes.io/version: 0.1.0
  name: seatkeeper-own
  namespace: seatkeeper
rules:
  # Kubernetes cannot limit create by name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [seatkeeper]
    verbs: [get, update]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [seatkeeper-webhook]
    verbs: [get, update]
---
# Source: seatkeeper/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/instance: seatkeeper
    app.kubernetes.io/name: seatkeeper
    app.kubernetes.io/version: 0.1.0
  name: seatkeeper-own
  namespace: seatkeeper
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: seatkeeper-own
subjects:
  - kind: ServiceAccount
    name: seatkeeper
    namespace: "seatkeeper"

---
# Source: seatkeeper/templates/webhook.yaml
apiVersion: v1
kind: Service
metadata:
  name: seatkeeper
  namespace: "seatkeeper"
  labels:
    app.kubernetes.io/name: seatkeeper
    app.kubernetes.io/instance: "seatkeeper"
    app.kubernetes.io/version: "0.1.0"
spec:
  selector:
    app.kubernetes.io/name: seatkeeper
    app.kubernetes.io/instance: "seatkeeper"
    app.kubernetes.io/component: operator
  ports:
    - {name: https, port: 443, targetPort: webhook, protocol: TCP}
    # The prefix tells a mesh to pass the bytes on as they are.
    - {name: tcp-channel, port: 9444, targetPort: channel, protocol: TCP}
---
# Source: seatkeeper/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: seatkeeper
  namespace: "seatkeeper"
  labels:
    app.kubernetes.io/name: seatkeeper
    app.kubernetes.io/instance: "seatkeeper"
    app.kubernetes.io/version: "0.1.0"
spec:
  replicas: 2
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: seatkeeper
      app.kubernetes.io/instance: "seatkeeper"
      app.kubernetes.io/component: operator
  template:
    metadata:
      labels:
        app.kubernetes.io/component: operator
        app.kubernetes.io/instance: seatkeeper
        app.kubernetes.io/name: seatkeeper
      annotations:
        config.linkerd.io/skip-inbound-ports: "9443"
        traffic.sidecar.istio.io/excludeInboundPorts: "9443"
    spec:
      serviceAccountName: seatkeeper
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      nodeSelector:
        kubernetes.io/os: linux
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: seatkeeper
              app.kubernetes.io/instance: "seatkeeper"
              app.kubernetes.io/component: operator
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: seatkeeper
              app.kubernetes.io/instance: "seatkeeper"
              app.kubernetes.io/component: operator
      containers:
        - name: operator
          image: "seatkeeper:0.1.0"
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 50m
              memory: 192Mi
          env:
            # A value of its own, where Kustomize and admission policies can rewrite it.
            - name: SIDECAR_IMAGE
              value: "seatkeeper:0.1.0"
            # Fewer malloc arenas save memory, and a larger young generation saves garbage collection.
            - name: MALLOC_ARENA_MAX
              value: "1"
            - name: NODE_OPTIONS
              value: "--max-semi-space-size=4"
          args:
            - operator
            - --name=seatkeeper
            - --namespace=seatkeeper
            - --webhook-name=seatkeeper
            - --webhook-port=9443
            - --http-port=8080
            - --channel-port=9444
            - --log-level=info
            - --sidecar-image=$(SIDECAR_IMAGE)
            - --sidecar-pull-policy=IfNotPresent
            - '--sidecar-resources={"limits":{"memory":"256Mi"},"requests":{"cpu":"20m","memory":"64Mi"}}'
          ports:
            - {name: webhook, containerPort: 9443, protocol: TCP}
            - {name: http, containerPort: 8080, protocol: TCP}
            - {name: channel, containerPort: 9444, protocol: TCP}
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

---
# Source: seatkeeper/templates/webhook.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: seatkeeper
  labels:
    app.kubernetes.io/name: seatkeeper
    app.kubernetes.io/instance: "seatkeeper"
    app.kubernetes.io/version: "0.1.0"
  annotations:
    # AKS would otherwise rewrite the namespace selector, which shows as drift and makes upgrades conflict.
    admissions.enforcer/disabled: "true"
webhooks:
  - name: pods.seatkeeper.dev
    admissionReviewVersions: [v1]
    # The caBundle is written at run time. Even a placeholder here would show as drift.
    clientConfig:
      service:
        name: seatkeeper
        namespace: "seatkeeper"
        path: /inject
        port: 443
    # Pods start even when the operator is down. It replaces those that it missed.
    failurePolicy: Ignore
    reinvocationPolicy: IfNeeded
    sideEffects: None
    timeoutSeconds: 5
    objectSelector:
      matchLabels:
        seatkeeper.dev/enabled: "true"
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: [kube-system, kube-node-lease]
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [pods]
        operations: [CREATE]
        scope: Namespaced

---
# Source: seatkeeper/templates/authors.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: seatkeeper-authors
  labels:
    app.kubernetes.io/name: seatkeeper
    app.kubernetes.io/instance: "seatkeeper"
    app.kubernetes.io/version: "0.1.0"
spec:
  failurePolicy: Fail
  matchConstraints:
    matchPolicy: Equivalent
    namespaceSelector: {}
    objectSelector: {}
    resourceRules:
      - apiGroups: [seatkeeper.dev]
        apiVersions: ["*"]
        resources: [consumergroups]
        operations: [CREATE, UPDATE]
        scope: Namespaced
  matchConditions:
    - name: spec-or-request-is-new
      expression: >-
        oldObject == null || object.spec != oldObject.spec || object.metadata.?annotations[?'seatkeeper.dev/request'].hasValue() && object.metadata.?annotations[?'seatkeeper.dev/request'] != oldObject.metadata.?annotations[?'seatkeeper.dev/request']
  variables:
    - name: sets
      expression: object.spec.statefulSets
    - name: editsAllSets
      expression: "['patch', 'update'].exists(verb, authorizer.group('apps').resource('statefulsets').namespace(request.namespace).check(verb).allowed())"
  validations:
    - expression: >-
        !(oldObject == null || object.spec != oldObject.spec) || !object.spec.kafka.?secretName.hasValue() ||
        authorizer.group('').resource('secrets').namespace(request.namespace).name(object.spec.kafka.secretName).check('get').allowed()
      messageExpression: >-
        request.userInfo.username + ' may not get the Secret ' + object.spec.kafka.secretName +
        ', which Seatkeeper would use in their name. Grant that right, or apply this as someone who has it.'
      reason: Forbidden
    - expression: >-
        !(oldObject == null || object.spec != oldObject.spec) || !object.spec.kafka.?tls.?caSecretName.hasValue() ||
        authorizer.group('').resource('secrets').namespace(request.namespace).name(object.spec.kafka.tls.caSecretName).check('get').allowed()
      messageExpression: >-
        request.userInfo.username + ' may not get the Secret ' + object.spec.kafka.tls.caSecretName +
        ', which Seatkeeper would use in their name. Grant that right, or apply this as someone who has it.'
      reason: Forbidden
    - expression: >-
        variables.sets.size() <= 0 || variables.editsAllSets || ['patch', 'update'].exists(verb,
        authorizer.group('apps').resource('statefulsets').namespace(request.namespace).name(variables.sets[0]).check(verb).allowed())
      messageExpression: >-
        request.userInfo.username + ' may not edit the StatefulSet ' + variables.sets[0] +
        ', whose pods Seatkeeper would change. Grant the right to patch it, or apply this as someone who has it.'
      reason: Forbidden
    - expression: >-
        variables.sets.size() <= 1 || variables.editsAllSets || ['patch', 'update'].exists(verb,
        authorizer.group('apps').resource('statefulsets').namespace(request.namespace).name(variables.sets[1]).check(verb).allowed())
      messageExpression: >-
        request.userInfo.username + ' may not edit the StatefulSet ' + variables.sets[1] +
        ', whose pods Seatkeeper would change. Grant the right to patch it, or apply this as someone who has it.'
      reason: Forbidden
    - expression: >-
        variables.sets.size() <= 2 || variables.editsAllSets || ['patch', 'update'].exists(verb,
        authorizer.group('apps').resource('statefulsets').namespace(request.namespace).name(variables.sets[2]).check(verb).allowed())
      messageExpression: >-
        request.userInfo.username + ' may not edit the StatefulSet ' + variables.sets[2] +
        ', whose pods Seatkeeper would change. Grant the right to patch it, or apply this as someone who has it.'
      reason: Forbidden
    - expression: >-
        variables.sets.size() <= 3 || variables.editsAllSets || ['patch', 'update'].exists(verb,
        authorizer.group('apps').resource('statefulsets').namespace(request.namespace).name(variables.sets[3]).check(verb).allowed())
      messageExpression: >-
        request.userInfo.username + ' may not edit the StatefulSet ' + variables.sets[3] +
        ', whose pods Seatkeeper would change. Grant the right to patch it, or apply this as someone who has it.'
      reason: Forbidden
    - expression: >-
        variables.sets.size() <= 4 || variables.editsAllSets || ['patch', 'update'].exists(verb,
        authorizer.group('apps').resource('statefulsets').namespace(request.namespace).name(variables.sets[4]).check(verb).allowed())
      messageExpression: >-
        request.userInfo.username + ' may not edit the StatefulSet ' + variables.sets[4] +
        ', whose pods Seatkeeper would change. Grant the right to patch it, or apply this as someone who has it.'
      reason: Forbidden
    - expression: >-
        variables.sets.size() <= 5 || variables.editsAllSets || ['patch', 'update'].exists(verb,
        authorizer.group('apps').resource('statefulsets').namespace(request.namespace).name(variables.sets[5]).check(verb).allowed())
      messageExpression: >-
        request.userInfo.username + ' may not edit the StatefulSet ' + variables.sets[5] +
        ', whose pods Seatkeeper would change. Grant the right to patch it, or apply this as someone who has it.'
      reason: Forbidden
    - expression: >-
        variables.sets.size() <= 6 || variables.editsAllSets || ['patch', 'update'].exists(verb,
        authorizer.group('apps').resource('statefulsets').namespace(request.namespace).name(variables.sets[6]).check(verb).allowed())
      messageExpression: >-
        request.userInfo.username + ' may not edit the StatefulSet ' + variables.sets[6] +
        ', whose pods Seatkeeper would change. Grant the right to patch it, or apply this as someone who has it.'
      reason: Forbidden
    - expression: >-
        variables.sets.size() <= 7 || variables.editsAllSets || ['patch', 'update'].exists(verb,
        authorizer.group('apps').resource('statefulsets').namespace(request.namespace).name(variables.sets[7]).check(verb).allowed())
      messageExpression: >-
        request.userInfo.username + ' may not edit the StatefulSet ' + variables.sets[7] +
        ', whose pods Seatkeeper would change. Grant the right to patch it, or apply this as someone who has it.'
      reason: Forbidden
    - expression: variables.sets.size() <= 8 || variables.editsAllSets
      message: Naming more than 8 StatefulSets takes the right to patch every StatefulSet in the namespace.
      reason: Forbidden
---
# Source: seatkeeper/templates/authors.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: seatkeeper-authors
  labels:
    app.kubernetes.io/name: seatkeeper
    app.kubernetes.io/instance: "seatkeeper"
    app.kubernetes.io/version: "0.1.0"
spec:
  policyName: seatkeeper-authors
  validationActions: [Deny]
