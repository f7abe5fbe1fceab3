# Kafka Streams in Env mode, with its state on a volume. Set the image, the broker and the topic to yours.
apiVersion: seatkeeper.dev/v1alpha1
kind: ConsumerGroup
metadata:
  name: streams-counter
spec:
  groupId: streams-counter
  statefulSets: [streams-counter]
  mode: Env
  kafka:
    bootstrapServers: [kafka.kafka.svc:9092]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: streams-counter
spec:
  replicas: 6
  serviceName: streams-counter
  # Pods that are scaled away stop together, so their seats are released in one rebalance.
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app: streams-counter
  template:
    metadata:
      labels:
        app: streams-counter
        seatkeeper.dev/enabled: "true"
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 1000
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: app
          image: localhost/streams-counter:lab
          env:
            - name: KAFKA_BOOTSTRAP_SERVERS
              value: kafka.kafka.svc:9092
            - name: KAFKA_APPLICATION_ID
              value: streams-counter
            - name: TOPICS
              value: orders
            - name: KAFKA_STATE_DIR
              value: /state
            # RocksDB unpacks its native library, and the root file system is read-only.
            - name: ROCKSDB_SHAREDLIB_DIR
              value: /state
          volumeMounts:
            - name: state
              mountPath: /state
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
  # A pod that comes back finds its stores and its process id here, and restores nothing.
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 1Gi
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: streams-counter
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app: streams-counter
