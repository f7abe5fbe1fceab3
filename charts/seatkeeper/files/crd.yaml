# Generated from seats/model/resource.ts and seats/model/status.ts by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: consumergroups.seatkeeper.dev
spec:
  group: seatkeeper.dev
  scope: Namespaced
  names:
    kind: ConsumerGroup
    listKind: ConsumerGroupList
    plural: consumergroups
    singular: consumergroup
    shortNames:
      - cg
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Group
          type: string
          jsonPath: .spec.groupId
        - name: Mode
          type: string
          jsonPath: .spec.mode
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - name: Seated
          type: string
          jsonPath: .status.seated
        - name: Spares
          type: string
          jsonPath: .status.spares
          priority: 1
        - name: Behind
          type: integer
          jsonPath: .status.lag
        - name: Timeout
          type: string
          jsonPath: .status.sessionTimeout
        - name: Rebalances
          type: integer
          jsonPath: .status.rebalances
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].message
          priority: 1
      schema:
        openAPIV3Schema:
          type: object
          description: Makes the pods of StatefulSets static members of a Kafka consumer group.
          required:
            - spec
          x-kubernetes-validations:
            - rule: self.metadata.name.size() <= 63
              message: the name may have at most 63 characters, as it becomes part of a readiness gate
          properties:
            apiVersion:
              type: string
              description: The versioned schema of this object.
            kind:
              type: string
              description: The kind of this object.
            metadata:
              type: object
            spec:
              type: object
              properties:
                groupId:
                  type: string
                  minLength: 1
                  maxLength: 255
                  description: The Kafka consumer group. It cannot be changed.
                  x-kubernetes-validations:
                    - rule: self == oldSelf
                      message: "cannot be changed: create a ConsumerGroup for the new group"
                statefulSets:
                  minItems: 1
                  maxItems: 32
                  type: array
                  items:
                    type: string
                    maxLength: 63
                    x-kubernetes-validations:
                      - rule: self.matches("^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$")
                        message: 'must be a Kubernetes name: lower-case letters, digits, "-" and "."'
                  description: The StatefulSets in this namespace whose pods are the members.
                  x-kubernetes-list-type: set
                kafka:
                  type: object
                  properties:
                    bootstrapServers:
                      minItems: 1
                      maxItems: 32
                      type: array
                      items:
                        type: string
                        maxLength: 260
                        x-kubernetes-validations:
                          - rule: self.matches("^([A-Za-z0-9._-]+|\\[[0-9A-Fa-f:.]+\\]):([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5])$")
                            message: "must be one HOST:PORT with no scheme, such as kafka:9092: give each broker a list item of its own"
                      description: Brokers to connect to, as HOST:PORT. May be left out if the Secret has bootstrap.servers.
                    secretName:
                      type: string
                      maxLength: 253
                      description: A Secret in this namespace with a password, a client certificate or a whole service binding.
                      x-kubernetes-validations:
                        - rule: self.matches("^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$")
                          message: 'must be a Kubernetes name: lower-case letters, digits, "-" and "."'
                    tls:
                      type: object
                      properties:
                        caSecretName:
                          type: string
                          maxLength: 253
                          description: A Secret in this namespace with the brokers' CAs, in ca.crt and any other key that ends in .crt.
                          x-kubernetes-validations:
                            - rule: self.matches("^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$")
                              message: 'must be a Kubernetes name: lower-case letters, digits, "-" and "."'
                      description: Connect with TLS. Left empty, it trusts the public certificate authorities.
                    sasl:
                      type: object
                      properties:
                        mechanism:
                          type: string
                          enum:
                            - PLAIN
                            - SCRAM-SHA-256
                            - SCRAM-SHA-512
                            - OAUTHBEARER
                            - AWS_MSK_IAM
                          description: The SASL mechanism.
                        username:
                          type: string
                          minLength: 1
                          maxLength: 255
                          description: The user, or the OAuth client id. By default the one that the Secret names.
                        tokenEndpoint:
                          type: string
                          maxLength: 2048
                          description: "For OAUTHBEARER: the URL that grants tokens for client credentials."
                          x-kubernetes-validations:
                            - rule: self.matches("^https?:\\/\\/\\S+$")
                              message: must be a URL
                        scope:
                          type: string
                          maxLength: 1024
                          description: "For OAUTHBEARER: the scope to ask for."
                        extensions:
                          type: object
                          additionalProperties:
                            type: string
                            maxLength: 1024
                            x-kubernetes-validations:
                              - rule: self.matches("^[ -~]+$")
                                message: must be printable ASCII
                          maxProperties: 16
                          description: "For OAUTHBEARER: SASL extensions by name, such as Confluent Cloud's logicalCluster and identityPoolId."
                          x-kubernetes-validations:
                            - rule: self.all(name, name.matches('^[A-Za-z]+$') && name != 'auth')
                              message: a name may hold only letters, and may not be auth
                        roleArn:
                          type: string
                          maxLength: 2048
                          description: "For AWS_MSK_IAM: the role that the operator assumes, with the external id seatkeeper/NAMESPACE."
                          x-kubernetes-validations:
                            - rule: self.matches("^arn:aws[a-z-]*:iam::\\d{12}:role\\/[\\w+=,.@/-]+$")
                              message: must be the ARN of an IAM role
                        region:
                          type: string
                          maxLength: 32
                          description: "For AWS_MSK_IAM: the cluster's region. By default the one in the first broker's name."
                          x-kubernetes-validations:
                            - rule: self.matches("^[a-z]{2}(-[a-z]+){1,2}-\\d$")
                              message: must be an AWS region, such as eu-west-1
                      required:
                        - mechanism
                      description: How the operator authenticates. The password or client secret comes from secretName.
                      x-kubernetes-validations:
                        - rule: (self.mechanism == 'OAUTHBEARER') == has(self.tokenEndpoint)
                          message: set tokenEndpoint if the mechanism is OAUTHBEARER, and only then
                        - rule: "!has(self.extensions) || self.mechanism == 'OAUTHBEARER'"
                          message: extensions needs the mechanism OAUTHBEARER
                        - rule: (self.mechanism == 'AWS_MSK_IAM') == has(self.roleArn)
                          message: set roleArn if the mechanism is AWS_MSK_IAM, and only then
                  description: How to reach the Kafka cluster.
                  x-kubernetes-validations:
                    - rule: has(self.bootstrapServers) || has(self.secretName)
                      message: set bootstrapServers, or secretName to a Secret that has bootstrap.servers
                    - rule: "!has(self.sasl) || has(self.sasl.roleArn) || has(self.secretName)"
                      message: sasl needs secretName, the Secret that holds the password
                mode:
                  default: Env
                  type: string
                  enum:
                    - Env
                    - Proxy
                  description: "Env: the app passes the injected variables to its client. Proxy: a sidecar makes any client static."
                protocol:
                  default: Classic
                  type: string
                  enum:
                    - Classic
                    - Consumer
                  description: The group protocol that the app uses. Consumer is KIP-848.
                spares:
                  default: 0
                  type: integer
                  minimum: 0
                  maximum: 100
                  description: In Proxy mode, how many of each StatefulSet's highest ordinals stand by, to cover a seat whose pod is away.
                  format: int64
                sessionTimeout:
                  default:
                    initial: 60s
                    min: 45s
                    max: 5m
                  type: object
                  properties:
                    initial:
                      default: 60s
                      type: string
                      maxLength: 32
                      description: The timeout until restarts have been measured.
                      x-kubernetes-validations:
                        - rule: self.matches("^([0-9]{1,7}(\\.[0-9]{1,3})?(ms|s|m|h)){1,4}$")
                          message: must be a duration with a unit, such as 45s or 1m30s
                        - rule: "!self.matches(\"^([0-9]{1,7}(\\\\.[0-9]{1,3})?(ms|s|m|h)){1,4}$\") || duration(self) >= duration('1s') && duration(self) <= duration('1h')"
                          message: must be a duration from 1s to 1h, such as 45s or 1m30s
                    min:
                      default: 45s
                      type: string
                      maxLength: 32
                      description: The shortest timeout to choose.
                      x-kubernetes-validations:
                        - rule: self.matches("^([0-9]{1,7}(\\.[0-9]{1,3})?(ms|s|m|h)){1,4}$")
                          message: must be a duration with a unit, such as 45s or 1m30s
                        - rule: "!self.matches(\"^([0-9]{1,7}(\\\\.[0-9]{1,3})?(ms|s|m|h)){1,4}$\") || duration(self) >= duration('1s') && duration(self) <= duration('1h')"
                          message: must be a duration from 1s to 1h, such as 45s or 1m30s
                    max:
                      default: 5m
                      type: string
                      maxLength: 32
                      description: The longest timeout to choose, and so the longest that a lost node leaves partitions idle.
                      x-kubernetes-validations:
                        - rule: self.matches("^([0-9]{1,7}(\\.[0-9]{1,3})?(ms|s|m|h)){1,4}$")
                          message: must be a duration with a unit, such as 45s or 1m30s
                        - rule: "!self.matches(\"^([0-9]{1,7}(\\\\.[0-9]{1,3})?(ms|s|m|h)){1,4}$\") || duration(self) >= duration('1s') && duration(self) <= duration('1h')"
                          message: must be a duration from 1s to 1h, such as 45s or 1m30s
                  description: Bounds for the session timeout, which is sized from measured restarts.
                  x-kubernetes-validations:
                    - rule: '!(self.min.matches("^([0-9]{1,7}(\\.[0-9]{1,3})?(ms|s|m|h)){1,4}$") && self.initial.matches("^([0-9]{1,7}(\\.[0-9]{1,3})?(ms|s|m|h)){1,4}$") && self.max.matches("^([0-9]{1,7}(\\.[0-9]{1,3})?(ms|s|m|h)){1,4}$")) || duration(self.min) <= duration(self.initial) && duration(self.initial) <= duration(self.max)'
                      message: needs min <= initial <= max; those left out are 45s, 60s and 5m, so set them too
                hold:
                  default: {}
                  type: object
                  properties:
                    enabled:
                      default: true
                      type: boolean
                      description: Whether to hold seats.
                    max:
                      default: 5m
                      type: string
                      maxLength: 32
                      description: The longest that one restart is held.
                      x-kubernetes-validations:
                        - rule: self.matches("^([0-9]{1,7}(\\.[0-9]{1,3})?(ms|s|m|h)){1,4}$")
                          message: must be a duration with a unit, such as 45s or 1m30s
                        - rule: "!self.matches(\"^([0-9]{1,7}(\\\\.[0-9]{1,3})?(ms|s|m|h)){1,4}$\") || duration(self) >= duration('1s') && duration(self) <= duration('1h')"
                          message: must be a duration from 1s to 1h, such as 45s or 1m30s
                  description: During a planned restart the operator heartbeats for the absent classic member.
                patience:
                  default: 30s
                  type: string
                  maxLength: 32
                  description: How long a seat waits for a replacement that cannot start, or that runs past the measured restarts without joining.
                  x-kubernetes-validations:
                    - rule: self.matches("^([0-9]{1,7}(\\.[0-9]{1,3})?(ms|s|m|h)){1,4}$")
                      message: must be a duration with a unit, such as 45s or 1m30s
                    - rule: "!self.matches(\"^([0-9]{1,7}(\\\\.[0-9]{1,3})?(ms|s|m|h)){1,4}$\") || duration(self) >= duration('1s') && duration(self) <= duration('1h')"
                      message: must be a duration from 1s to 1h, such as 45s or 1m30s
                readinessGate:
                  default: {}
                  type: object
                  properties:
                    enabled:
                      default: true
                      type: boolean
                      description: Whether new pods get the gate.
                    deadline:
                      default: 5m
                      type: string
                      maxLength: 32
                      description: How long a pod waits when Kafka cannot show whether it has joined, as with a dynamic member.
                      x-kubernetes-validations:
                        - rule: self.matches("^([0-9]{1,7}(\\.[0-9]{1,3})?(ms|s|m|h)){1,4}$")
                          message: must be a duration with a unit, such as 45s or 1m30s
                        - rule: "!self.matches(\"^([0-9]{1,7}(\\\\.[0-9]{1,3})?(ms|s|m|h)){1,4}$\") || duration(self) >= duration('1s') && duration(self) <= duration('1h')"
                          message: must be a duration from 1s to 1h, such as 45s or 1m30s
                  description: Keeps a new pod unready until it has joined, so a rollout takes one member down at a time.
                suspend:
                  default: false
                  type: boolean
                  description: Keep injecting and reporting, but release, hold and replace nothing.
                containers:
                  minItems: 1
                  maxItems: 32
                  type: array
                  items:
                    type: string
                    maxLength: 63
                    x-kubernetes-validations:
                      - rule: self.matches("^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$")
                        message: 'must be a Kubernetes name: lower-case letters, digits, "-" and "."'
                  description: The containers that run consumers. By default all but known mesh proxies.
                instanceIdTemplate:
                  default: "{cluster}.{namespace}.{statefulset}.{ordinal}"
                  type: string
                  maxLength: 240
                  description: The form of a pod's instance id, from {cluster}, {namespace}, {statefulset}, {ordinal} and {pod}.
                  x-kubernetes-validations:
                    - rule: self.matches("^([A-Za-z0-9._-]|\\{(cluster|namespace|statefulset|pod|ordinal)\\})+$")
                      message: may hold letters, digits, ".", "_", "-", {cluster}, {namespace}, {statefulset}, {ordinal} and {pod}
                    - rule: self.contains('{ordinal}') != self.contains('{pod}')
                      message: must contain either {ordinal} or {pod}, so that every pod gets its own id
                    - rule: self.indexOf('{cluster}') == self.lastIndexOf('{cluster}') && self.indexOf('{namespace}') == self.lastIndexOf('{namespace}') && self.indexOf('{statefulset}') == self.lastIndexOf('{statefulset}') && self.indexOf('{pod}') == self.lastIndexOf('{pod}') && self.indexOf('{ordinal}') == self.lastIndexOf('{ordinal}')
                      message: may use each placeholder only once
                    - rule: "!self.matches('[{]statefulset[}][0-9]*[{]ordinal[}]|[{]ordinal[}][0-9]*[{]statefulset[}]')"
                      message: needs a separator between {statefulset} and {ordinal}, or app1 pod 1 and app pod 11 would share an id
                    - rule: "self.size() + (self.contains('{cluster}') ? 54 : 0) + (self.contains('{namespace}') ? 52 : 0) + (self.contains('{statefulset}') ? 50 : 0) + (self.contains('{pod}') ? 58 : 0) + (self.contains('{ordinal}') ? 1 : 0) <= 240"
                      message: "could give an id longer than 240 characters, counting 63 for each name: shorten it"
                env:
                  default: {}
                  type: object
                  properties:
                    preset:
                      default: Default
                      type: string
                      enum:
                        - Default
                        - SpringBoot
                      description: The set of names to start from.
                    instanceId:
                      type: string
                      maxLength: 253
                      description: The variable for group.instance.id.
                      x-kubernetes-validations:
                        - rule: self.matches("^[-._a-zA-Z][-._a-zA-Z0-9]*$")
                          message: must be the name of an environment variable
                    sessionTimeout:
                      type: string
                      maxLength: 253
                      description: The variable for session.timeout.ms.
                      x-kubernetes-validations:
                        - rule: self.matches("^[-._a-zA-Z][-._a-zA-Z0-9]*$")
                          message: must be the name of an environment variable
                    heartbeatInterval:
                      type: string
                      maxLength: 253
                      description: The variable for heartbeat.interval.ms.
                      x-kubernetes-validations:
                        - rule: self.matches("^[-._a-zA-Z][-._a-zA-Z0-9]*$")
                          message: must be the name of an environment variable
                    bootstrapServers:
                      type: string
                      maxLength: 253
                      description: In Proxy mode, the variable for the sidecar's address.
                      x-kubernetes-validations:
                        - rule: self.matches("^[-._a-zA-Z][-._a-zA-Z0-9]*$")
                          message: must be the name of an environment variable
                    securityProtocol:
                      type: string
                      maxLength: 253
                      description: In Proxy mode, the variable for security.protocol.
                      x-kubernetes-validations:
                        - rule: self.matches("^[-._a-zA-Z][-._a-zA-Z0-9]*$")
                          message: must be the name of an environment variable
                  description: The names of the variables that are set in the app.
                sidecar:
                  type: object
                  properties:
                    resources:
                      type: object
                      properties:
                        requests:
                          type: object
                          properties:
                            cpu:
                              description: Cores, such as 250m.
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                                - rule: type(self) == int || self.matches("^\\d+(\\.\\d+)?(m|[kMGT]|[KMGT]i)?$")
                                  message: must be a quantity, such as 250m or 128Mi
                              maxLength: 32
                              minimum: 0
                            memory:
                              description: Bytes, such as 128Mi.
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                                - rule: type(self) == int || self.matches("^\\d+(\\.\\d+)?(m|[kMGT]|[KMGT]i)?$")
                                  message: must be a quantity, such as 250m or 128Mi
                              maxLength: 32
                              minimum: 0
                            ephemeral-storage:
                              description: Bytes, for its log.
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                                - rule: type(self) == int || self.matches("^\\d+(\\.\\d+)?(m|[kMGT]|[KMGT]i)?$")
                                  message: must be a quantity, such as 250m or 128Mi
                              maxLength: 32
                              minimum: 0
                          description: As in a container.
                        limits:
                          type: object
                          properties:
                            cpu:
                              description: Cores, such as 250m.
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                                - rule: type(self) == int || self.matches("^\\d+(\\.\\d+)?(m|[kMGT]|[KMGT]i)?$")
                                  message: must be a quantity, such as 250m or 128Mi
                              maxLength: 32
                              minimum: 0
                            memory:
                              description: Bytes, such as 128Mi.
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                                - rule: type(self) == int || self.matches("^\\d+(\\.\\d+)?(m|[kMGT]|[KMGT]i)?$")
                                  message: must be a quantity, such as 250m or 128Mi
                              maxLength: 32
                              minimum: 0
                            ephemeral-storage:
                              description: Bytes, for its log.
                              x-kubernetes-int-or-string: true
                              x-kubernetes-validations:
                                - rule: type(self) == int || self.matches("^\\d+(\\.\\d+)?(m|[kMGT]|[KMGT]i)?$")
                                  message: must be a quantity, such as 250m or 128Mi
                              maxLength: 32
                              minimum: 0
                          description: As in a container.
                      description: Amounts that replace the chart's. They are still kept within the namespace's LimitRanges.
                    ports:
                      type: object
                      properties:
                        kafka:
                          type: integer
                          minimum: 1024
                          maximum: 65535
                          description: The loopback port that the app connects to. By default the first free one from 19092.
                          format: int64
                        http:
                          type: integer
                          minimum: 1024
                          maximum: 65535
                          description: The port for metrics and health. By default the first free one from 19090.
                          format: int64
                      description: A port is free if the pod does not declare it.
                      x-kubernetes-validations:
                        - rule: "!has(self.kafka) || !has(self.http) || self.kafka != self.http"
                          message: kafka and http must differ
                  description: In Proxy mode, the sidecar of this group's pods.
              required:
                - groupId
                - statefulSets
                - kafka
              description: A Kafka consumer group and the StatefulSets that run it.
              x-kubernetes-validations:
                - rule: self.statefulSets.size() == 1 || self.instanceIdTemplate.contains('{statefulset}') || self.instanceIdTemplate.contains('{pod}')
                  message: with several statefulSets, instanceIdTemplate must contain {statefulset} or {pod}
                - rule: self.spares == 0 || self.mode == 'Proxy'
                  message: "spares needs mode: Proxy, since only the sidecar can park a consumer"
            status:
              type: object
              properties:
                observedGeneration:
                  type: integer
                  description: The generation of the spec that this status describes.
                  format: int64
                conditions:
                  type: array
                  items:
                    type: object
                    properties:
                      type:
                        type: string
                        description: Ready, Reconciling or Stalled.
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                        description: Whether the condition holds.
                      reason:
                        type: string
                        description: The cause, as one word.
                      message:
                        type: string
                        description: The cause and the fix.
                      lastTransitionTime:
                        type: string
                        description: When the status last changed.
                        format: date-time
                      observedGeneration:
                        type: integer
                        description: The generation of the spec that this describes.
                        format: int64
                    required:
                      - type
                  description: Ready, Reconciling and Stalled, as kstatus reads them.
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                diagnoses:
                  type: array
                  items:
                    type: object
                    properties:
                      reason:
                        type: string
                        description: What is wrong, as one word.
                      severity:
                        type: string
                        enum:
                          - Stalled
                          - Waiting
                          - Warning
                        description: Stalled needs a person, Waiting may pass by itself, and a Warning leaves the group Ready.
                      message:
                        type: string
                        description: The cause and the fix.
                      since:
                        type: string
                        description: When it was first seen.
                        format: date-time
                  description: Everything that is wrong now, the gravest first.
                seated:
                  type: string
                  description: Seats with a running member, out of those wanted, such as "5/6".
                spares:
                  type: string
                  description: Spares that are parked, out of those wanted, such as "1/1".
                sessionTimeoutMs:
                  type: integer
                  description: The desired session timeout, which new pods get.
                  format: int64
                sessionTimeout:
                  type: string
                  description: The same as a duration, such as "45s".
                effectiveSessionTimeoutMs:
                  type: integer
                  description: The shortest timeout that a member has now.
                  format: int64
                sessionTimeoutAssumed:
                  type: boolean
                  description: That is what the apps were given. Kafka does not show whether they use it in Env mode, nor whether a broker before 3.5 does.
                lag:
                  type: integer
                  description: The group's lag in records, to two digits. Shown only while some partition is behind.
                  format: int64
                lagUnknown:
                  type: string
                  enum:
                    - NoCommits
                    - Unreadable
                  description: "Why the lag is not known: the group commits no offsets, or they cannot be read."
                unobservedSince:
                  type: string
                  description: Since when the group cannot be observed. What status shows of Kafka is from before then.
                  format: date-time
                sizing:
                  type: object
                  properties:
                    samplesMs:
                      type: array
                      items:
                        type: integer
                        format: int64
                      description: The latest measured restarts, oldest first.
                    provenMs:
                      type: integer
                      description: The longest timeout with which the app has joined.
                      format: int64
                    refusedAt:
                      type: string
                      description: When a pod last crashed on a longer timeout than that; growth then pauses for a day.
                      format: date-time
                    appliedMs:
                      type: integer
                      description: The timeout last written to the KIP-848 group config.
                      format: int64
                  description: What the timeout is sized from.
                rebalances:
                  type: integer
                  description: Rebalances since the operator first saw the group.
                  format: int64
                rebalancesExact:
                  type: boolean
                  description: False if the generation cannot be read, which makes the count a lower bound.
                recentRebalances:
                  type: array
                  items:
                    type: object
                    properties:
                      cause:
                        type: string
                        enum:
                          - ClientLeft
                          - SessionExpired
                          - PollStalled
                          - AssignorChanged
                          - Adoption
                          - NewMember
                          - SeatReleased
                          - ForeignMemberLeft
                          - SubscriptionChanged
                          - PartitionsChanged
                          - LeaderRejoined
                          - FollowUp
                          - Unknown
                        description: Why the group rebalanced.
                      message:
                        type: string
                        description: The evidence.
                      duringRollout:
                        type: boolean
                        description: It came with a rollout or another planned restart. Scaling and adoption do not count.
                      at:
                        type: string
                        description: When it was seen.
                        format: date-time
                      count:
                        type: integer
                        description: How many rebalances this entry stands for.
                        format: int64
                  description: The last ten rebalances, oldest first.
                group:
                  type: object
                  properties:
                    kafkaClusterId:
                      type: string
                      description: The Kafka cluster's id.
                    protocol:
                      type: string
                      description: Classic, Consumer, Other, or None if Kafka does not know the group.
                    state:
                      type: string
                      description: Kafka's word for the group's state.
                    generation:
                      type: integer
                      description: The generation or group epoch.
                      format: int64
                    assignor:
                      type: string
                      description: The assignor in use.
                    leader:
                      type: string
                      description: The pod whose consumer leads a classic group, if its sidecar has said so.
                    members:
                      type: integer
                      description: All members.
                      format: int64
                    foreignMembers:
                      type: integer
                      description: Static members that belong to no seat.
                      format: int64
                    dynamicMembers:
                      type: integer
                      description: Members without an instance id.
                      format: int64
                    dynamicJoinedAt:
                      type: string
                      description: When a dynamic member was last seen to join.
                      format: date-time
                    partitions:
                      type: integer
                      description: Partitions of the subscribed topics.
                      format: int64
                    subscriptions:
                      type: string
                      description: A digest of the subscribed topics.
                    subscribers:
                      type: string
                      description: A digest of how many members subscribe to each.
                    dynamicDigest:
                      type: string
                      description: A digest of the dynamic members.
                    pending:
                      type: array
                      items:
                        type: object
                        properties:
                          cause:
                            type: string
                            enum:
                              - ClientLeft
                              - SessionExpired
                              - PollStalled
                              - AssignorChanged
                              - Adoption
                              - NewMember
                              - SeatReleased
                              - ForeignMemberLeft
                              - SubscriptionChanged
                              - PartitionsChanged
                              - LeaderRejoined
                              - FollowUp
                              - Unknown
                            description: Why the group rebalanced.
                          message:
                            type: string
                            description: The evidence.
                          duringRollout:
                            type: boolean
                            description: It came with a rollout or another planned restart. Scaling and adoption do not count.
                      description: Causes whose rebalance has not finished.
                  description: The group as Kafka last described it.
                seats:
                  type: array
                  items:
                    type: object
                    properties:
                      pod:
                        type: string
                        description: The pod's name.
                      instanceId:
                        type: string
                        description: The base instance id. A very large group leaves it out if it is the template's.
                      state:
                        type: string
                        enum:
                          - Seated
                          - Starting
                          - Restarting
                          - Held
                          - Covered
                          - Parked
                          - Covering
                          - Blocked
                          - Leaving
                          - NoMember
                          - Unmanaged
                          - Unknown
                        description: What the seat is doing.
                      reason:
                        type: string
                        enum:
                          - Seated
                          - Covered
                          - HandingOver
                          - Spare
                          - Starting
                          - PlannedRestart
                          - UnplannedRestart
                          - NotHeld
                          - HoldEnded
                          - IdLocked
                          - IdContested
                          - Patience
                          - MayReopen
                          - MayStillRun
                          - Gathering
                          - NoMember
                          - NodeUnreachable
                          - Unmanaged
                          - Suspended
                          - ScaledDown
                          - StatefulSetDeleted
                          - OptedOut
                          - ConsumerClosed
                          - LeftBehind
                          - ReplacementCannotStart
                          - ReplacementHangs
                          - RebalanceWaiting
                          - Requested
                        description: Why the seat is kept or released, unless it is simply Seated.
                      spare:
                        type: boolean
                        description: This pod has no seat of its own, and stands by.
                      coveredBy:
                        type: string
                        description: The spare that reads this seat for now.
                      parkedAt:
                        type: string
                        description: Since when the pod's consumers have been parked.
                        format: date-time
                      silentSince:
                        type: string
                        description: Since when a pod that should be a spare has had a sidecar that does not report.
                        format: date-time
                      suffixes:
                        type: array
                        items:
                          type: string
                        description: What each member adds to the base id, unless the base id is the only one.
                      partitions:
                        type: string
                        description: The assignment, such as "orders:0-2,7 refunds:1", cut at 200 characters.
                      lag:
                        type: integer
                        description: Records that wait, to two digits. Shown only while the seat is behind or nobody reads it.
                        format: int64
                      stalledSince:
                        type: string
                        description: Since when its offsets have stood still behind a growing log.
                        format: date-time
                      sessionTimeoutMs:
                        type: integer
                        description: The timeout given to the process that last joined.
                        format: int64
                      podUid:
                        type: string
                        description: The start of the UID of the pod that was last seen.
                      run:
                        type: string
                        description: The consumer's last run to have started.
                      containers:
                        type: object
                        properties:
                          runs:
                            type: array
                            items:
                              type: integer
                              format: int64
                            description: How often each had been started at the last join. 0 for one that holds no member.
                          rejoins:
                            type: integer
                            description: How many joins in a row have followed a restart of the consumer's container alone.
                            format: int64
                        description: "For a pod with several containers: what tells which of them is the consumer."
                      uninjected:
                        type: boolean
                        description: The process that last joined had no injection.
                      dynamic:
                        type: object
                        properties:
                          podUid:
                            type: string
                            description: The end of the pod's UID.
                          members:
                            type: array
                            items:
                              type: string
                            description: The last characters of their member ids.
                        description: The dynamic members that joined from the address of a pod without injection.
                      joins:
                        type: array
                        items:
                          type: object
                          properties:
                            at:
                              type: string
                              description: When the last of these members was first seen.
                              format: date-time
                            run:
                              type: string
                              description: "The run that they are put down to: the end of the pod's UID, the container's position, and its start's number."
                            unexplained:
                              type: boolean
                              description: No new run had been reported then, so they may belong to the next one that is.
                            late:
                              type: boolean
                              description: They may have been left by an earlier run that the operator did not see join.
                            doubtful:
                              type: boolean
                              description: They may be those of a force-deleted process that was removed and has joined again.
                            exitSeen:
                              type: boolean
                              description: Their consumer was seen to have stopped while its pod still existed.
                            vacated:
                              type: boolean
                              description: Their KIP-848 instance ids were freed for the replacement.
                            outsider:
                              type: string
                              enum:
                                - Returned
                                - Intruder
                              description: "A process outside the pod holds them: one that came back after its removal, or one that took the id."
                            leftAt:
                              type: string
                              description: When their consumer was first seen closed or stopped, in a pod that stays.
                              format: date-time
                            members:
                              type: array
                              items:
                                type: string
                              description: The last characters of their member ids.
                        description: The members, by the run that holds them.
                      lostAt:
                        type: string
                        description: When a running process lost its member.
                        format: date-time
                      displacedAt:
                        type: array
                        items:
                          type: string
                        description: When a member was recently replaced although its process had not restarted.
                      listenerTopics:
                        type: array
                        items:
                          type: string
                        description: "For Spring Boot in Env mode: some topics of the first listener that this process ran."
                      listenerFenced:
                        type: boolean
                        description: Another listener of the same process has taken an id of that one.
                      restart:
                        type: object
                        properties:
                          since:
                            type: string
                            description: When it was first seen.
                            format: date-time
                          run:
                            type: string
                            description: The run that ended.
                          first:
                            type: boolean
                            description: The seat had no member before, so this is a start and no restart.
                          planned:
                            type: boolean
                            description: The pod was deleted or evicted; it did not crash or lose its node.
                          stoppedAt:
                            type: string
                            description: When the seat was left. The patience runs from here.
                            format: date-time
                          podSeenAt:
                            type: string
                            description: When the pod that is to join was first seen.
                            format: date-time
                          runSeenAt:
                            type: string
                            description: When the run that is to join was first seen running.
                            format: date-time
                          blockedSince:
                            type: string
                            description: Since when the replacement cannot start.
                            format: date-time
                          unmeasured:
                            type: boolean
                            description: A crash loop, a blocked or abandoned replacement, or a lost node keeps it out of the samples.
                          outcome:
                            type: string
                            enum:
                              - Kept
                              - Expired
                              - Left
                              - Released
                              - Resubscribed
                            description: How the seat was lost, if it was.
                          expiredAfterMs:
                            type: integer
                            description: How soon the session ran out, if that was well before the injected timeout.
                            format: int64
                        description: The restart under way.
                      lastRestart:
                        type: object
                        properties:
                          at:
                            type: string
                            description: When the new process joined.
                            format: date-time
                          durationMs:
                            type: integer
                            description: How long the seat had no process in the group.
                            format: int64
                          planned:
                            type: boolean
                            description: The pod was deleted or evicted.
                          outcome:
                            type: string
                            enum:
                              - Kept
                              - Expired
                              - Left
                              - Released
                              - Resubscribed
                            description: Whether the seat was kept, or how it was lost.
                          expiredAfterMs:
                            type: integer
                            description: How soon the session ran out, if that was well before the injected timeout.
                            format: int64
                        description: The last finished restart.
                  description: One entry per pod ordinal.
                commands:
                  type: array
                  items:
                    type: object
                    properties:
                      pod:
                        type: string
                        description: The pod's name.
                      podUid:
                        type: string
                        description: The start of its UID.
                      epoch:
                        type: integer
                        description: Rises with each new command to this pod.
                        format: int64
                      role:
                        type: string
                        enum:
                          - Home
                          - Spare
                          - None
                        description: "A Home takes its own seat if it hears nothing. None: the group has no spares."
                      seat:
                        type: string
                        description: The base instance id that its consumers are to use. With none they park.
                      since:
                        type: string
                        description: When it was decided.
                        format: date-time
                  description: What sidecars are told, stored before it is sent. One is dropped once its pod is back in its place.
                released:
                  type: array
                  items:
                    type: object
                    properties:
                      pod:
                        type: string
                        description: The pod's name.
                      at:
                        type: string
                        description: When the seat was released.
                        format: date-time
                      run:
                        type: string
                        description: The last run that had started.
                      exitUnseen:
                        type: boolean
                        description: The pod vanished with no exit reported, so its process may join again at any moment.
                      members:
                        type: array
                        items:
                          type: string
                        description: The last characters of the removed member ids.
                  description: Seats released lately, so that a member that comes back is not removed again.
                unowned:
                  type: object
                  properties:
                    partitions:
                      type: string
                      description: The partitions, cut at 200 characters.
                    since:
                      type: string
                      description: Since when, with the group at rest.
                      format: date-time
                    rebalancedAt:
                      type: string
                      description: When a rebalance was caused for them.
                      format: date-time
                  description: Subscribed partitions that no subscriber owns.
                misassigned:
                  type: array
                  items:
                    type: string
                  description: Members that were given a rebalance for holding a topic that they do not subscribe to.
                request:
                  type: object
                  properties:
                    id:
                      type: string
                      description: The id in the annotation seatkeeper.dev/request.
                    outcome:
                      type: string
                      enum:
                        - Pending
                        - Done
                        - Refused
                      description: What became of it.
                    message:
                      type: string
                      description: What was done, or why not.
                  description: The last request from seatkeeper release or seatkeeper forget.
                healing:
                  type: object
                  properties:
                    pod:
                      type: string
                      description: The pod's name.
                    uid:
                      type: string
                      description: The UID of the pod that was replaced.
                  description: The pod that was last replaced because it had missed injection.
              description: What the operator has seen.
              default:
                observedGeneration: -1
