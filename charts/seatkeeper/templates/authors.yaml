{{- /*
The operator reads Secrets and changes pods with its own rights, on the word of whoever wrote a ConsumerGroup. So that
author must have those rights too. An expression may ask the authorizer twice, and a policy 28 times.
*/}}
{{- $name := print (include "seatkeeper.name" .) "-authors" }}
{{- $byName := 8 }}
{{- $specIsNew := "oldObject == null || object.spec != oldObject.spec" }}
{{- $request := "metadata.?annotations[?'seatkeeper.dev/request']" }}
{{- $sets := "authorizer.group('apps').resource('statefulsets').namespace(request.namespace)" }}
{{- $secrets := "authorizer.group('').resource('secrets').namespace(request.namespace)" -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels:
    {{- include "seatkeeper.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  {{- /* This is one atomic field, so a default that is left out would show as drift. */}}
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
        {{ $specIsNew }} || object.{{ $request }}.hasValue() && object.{{ $request }} != oldObject.{{ $request }}
  variables:
    - name: sets
      expression: object.spec.statefulSets
    - name: editsAllSets
      expression: "['patch', 'update'].exists(verb, {{ $sets }}.check(verb).allowed())"
  validations:
    {{- range list "secretName" "tls.?caSecretName" }}
    {{- $secret := print "object.spec.kafka." (replace "?" "" .) }}
    - expression: >-
        !({{ $specIsNew }}) || !object.spec.kafka.?{{ . }}.hasValue() ||
        {{ $secrets }}.name({{ $secret }}).check('get').allowed()
      messageExpression: >-
        request.userInfo.username + ' may not get the Secret ' + {{ $secret }} +
        ', which Seatkeeper would use in their name. Grant that right, or apply this as someone who has it.'
      reason: Forbidden
    {{- end }}
    {{- range until $byName }}
    - expression: >-
        variables.sets.size() <= {{ . }} || variables.editsAllSets || ['patch', 'update'].exists(verb,
        {{ $sets }}.name(variables.sets[{{ . }}]).check(verb).allowed())
      messageExpression: >-
        request.userInfo.username + ' may not edit the StatefulSet ' + variables.sets[{{ . }}] +
        ', whose pods Seatkeeper would change. Grant the right to patch it, or apply this as someone who has it.'
      reason: Forbidden
    {{- end }}
    - expression: variables.sets.size() <= {{ $byName }} || variables.editsAllSets
      message: Naming more than {{ $byName }} StatefulSets takes the right to patch every StatefulSet in the namespace.
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels:
    {{- include "seatkeeper.labels" . | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
