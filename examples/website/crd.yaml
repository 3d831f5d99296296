apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: websites.example.com
spec:
  group: example.com
  names:
    kind: Website
    listKind: WebsiteList
    plural: websites
    shortNames:
    - ws
    singular: website
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.readyReplicas
      name: Ready-Replicas
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      priority: 1
      type: string
    - jsonPath: .status.url
      name: URL
      priority: 1
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: A web server.
        properties:
          apiVersion:
            description: The API group and version of this object.
            type: string
          kind:
            description: The kind of this object.
            type: string
          metadata:
            type: object
          spec:
            description: The values of the chart website.
            properties:
              image:
                description: The image of a server that listens on port 80.
                minLength: 1
                type: string
              replicas:
                default: 1
                description: How many pods to run.
                maximum: 10
                minimum: 1
                nullable: true
                type: integer
            required:
            - image
            type: object
          status:
            default: {}
            description: What the operator last observed.
            properties:
              conditions:
                description: The state in detail. The reason and message of Ready
                  say what is wrong.
                items:
                  description: One aspect of the state.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: The cause, for people.
                      type: string
                    observedGeneration:
                      description: The generation of the spec that this condition
                        describes.
                      format: int64
                      type: integer
                    reason:
                      description: The cause, in one word for programs.
                      type: string
                    status:
                      description: True, False or Unknown.
                      type: string
                    type:
                      description: The aspect, such as Ready.
                      type: string
                  required:
                  - type
                  - status
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              deployedRelease:
                description: The Helm release that is deployed.
                properties:
                  manifest:
                    description: The release's objects, with Secret data masked.
                    type: string
                  name:
                    description: The release's name.
                    type: string
                  revision:
                    description: The release's revision, as in `helm history`.
                    format: int64
                    type: integer
                type: object
              lastHealthyRevision:
                description: The revision that a failed rollout goes back to.
                format: int64
                type: integer
              observedGeneration:
                default: -1
                description: The generation of the spec that this status describes,
                  or -1 until the operator has seen the resource.
                format: int64
                type: integer
              phase:
                description: Running when Ready, Failed when Stalled, and otherwise
                  Pending.
                type: string
              readyReplicas:
                description: How many pods are ready.
                format: int32
                type: integer
              replicas:
                description: How many pods exist, of any version.
                format: int32
                type: integer
              selector:
                description: The label selector of the pods.
                type: string
              updatedReplicas:
                description: How many pods are of the newest version.
                format: int32
                type: integer
              url:
                description: Where the application is reached from outside the cluster.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
