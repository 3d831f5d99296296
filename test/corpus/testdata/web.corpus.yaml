spec:
  securityContext: {runAsUser: null}
