# A Prometheus rule file. docs/runbooks.md has an entry for each alert.
# Rules drop the operator pod's labels, so that a change of leader neither repeats an alert nor restarts its wait.
groups:
  - name: seatkeeper
    rules:
      - alert: SeatkeeperPodHasNoMember
        expr: max by (namespace, consumergroup) (seatkeeper_group_diagnosis{reason=~"NoMember|GroupMismatch"}) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: A running pod is not in its consumer group.
          description: >-
            A pod of {{ $labels.namespace }}/{{ $labels.consumergroup }} runs and consumes nothing.
            Run: seatkeeper status -n {{ $labels.namespace }} {{ $labels.consumergroup }}

      - alert: SeatkeeperSeatNotConsuming
        expr: max by (namespace, consumergroup) (seatkeeper_group_diagnosis{reason="NotConsuming"}) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: A consumer is in its group and has stopped committing.
          description: >-
            A seat of {{ $labels.namespace }}/{{ $labels.consumergroup }} commits nothing while records wait.
            Run: seatkeeper status -n {{ $labels.namespace }} {{ $labels.consumergroup }}

      - alert: SeatkeeperRebalanceDuringRollout
        expr: >-
          sum by (namespace, consumergroup, cause)
          (increase(seatkeeper_rebalances_total{during_rollout="true"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A rollout caused a rebalance.
          description: >-
            {{ $labels.namespace }}/{{ $labels.consumergroup }} rebalanced during a rollout ({{ $labels.cause }}).
            Run: seatkeeper status -n {{ $labels.namespace }} {{ $labels.consumergroup }}

      # Scaling and adoption explain their own rebalances, however many.
      - alert: SeatkeeperRebalanceStorm
        expr: >-
          sum by (namespace, consumergroup)
          (increase(seatkeeper_rebalances_total{cause!~"NewMember|SeatReleased|Adoption|FollowUp"}[15m])) > 5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A consumer group keeps rebalancing.
          description: >-
            {{ $labels.namespace }}/{{ $labels.consumergroup }} rebalanced over 5 times in 15 minutes, scaling aside.
            Run: seatkeeper status -n {{ $labels.namespace }} {{ $labels.consumergroup }}

      - alert: SeatkeeperGroupStalled
        expr: >-
          max by (namespace, consumergroup, reason)
          (seatkeeper_group_diagnosis{severity="Stalled", reason!~"NoMember|GroupMismatch|NotConsuming"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A ConsumerGroup needs a person.
          description: >-
            {{ $labels.namespace }}/{{ $labels.consumergroup }} is stalled ({{ $labels.reason }}).
            Run: seatkeeper status -n {{ $labels.namespace }} {{ $labels.consumergroup }}

      # A large group's rollout is not Ready for long, but its pods keep coming back.
      - alert: SeatkeeperGroupNotReady
        expr: >-
          max by (namespace, consumergroup) (seatkeeper_group_condition{condition=~"Ready|Stalled"}) == 0
          unless sum by (namespace, consumergroup) (increase(seatkeeper_restarts_total{outcome="Kept"}[10m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A ConsumerGroup is not Ready and makes no progress.
          description: >-
            {{ $labels.namespace }}/{{ $labels.consumergroup }} has not been Ready for 15 minutes.
            Run: seatkeeper status -n {{ $labels.namespace }} {{ $labels.consumergroup }}

      - alert: SeatkeeperRestartsSlowerThanMax
        expr: max by (namespace, consumergroup) (seatkeeper_group_diagnosis{reason="RestartsSlowerThanMax"}) > 0
        for: 30m
        labels: {severity: info}
        annotations:
          summary: Restarts take longer than the session timeout may be.
          description: >-
            The pods of {{ $labels.namespace }}/{{ $labels.consumergroup }} restart too slowly for sessionTimeout.max.
            Run: seatkeeper status -n {{ $labels.namespace }} {{ $labels.consumergroup }}

      - alert: SeatkeeperNoLeader
        expr: max by (job) (seatkeeper_leader) == 0 or absent(seatkeeper_leader)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No Seatkeeper operator is acting.
          description: Seats are neither held nor released, new pods stay unready, and status is stale.

      - alert: SeatkeeperReconcileErrors
        expr: sum by (job) (rate(seatkeeper_reconciles_total{result="error"}[6m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The Seatkeeper operator keeps failing.
          description: Reconciles of ConsumerGroups have failed for 15 minutes. The leader's log says why.

      - alert: SeatkeeperAdmissionErrors
        expr: sum by (job) (increase(seatkeeper_admissions_total{result="error"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: The Seatkeeper webhook could not inject a pod.
          description: The pod started without its instance id. The operator's log says why.

      - alert: SeatkeeperCertificateExpiring
        expr: min by (job) (seatkeeper_certificate_expiry_timestamp_seconds) - time() < 7 * 86400
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The Seatkeeper webhook's certificate was not renewed.
          description: It expires within a week. After that, pods start without their instance ids.
