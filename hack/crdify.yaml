# Loosening is allowed. A change that crdify cannot judge, such as one to a CEL rule or a pattern, fails.
validations:
- name: description
  enforcement: None
- name: enum
  enforcement: Error
  configuration:
    additionPolicy: Allow
