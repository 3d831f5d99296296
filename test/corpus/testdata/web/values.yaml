podAnnotations: {}
securityContext: {runAsUser: 1001, runAsNonRoot: true}
