# Loosening is allowed. A change that crdify cannot judge, such as one to a CEL rule or a pattern, fails.
# So does a new default, but for the one on status.observedGeneration that hack/check-upgrade exempts.
validations:
- name: description
  enforcement: None
- name: enum
  enforcement: Error
  configuration:
    additionPolicy: Allow
