apiVersion: v2
name: webapp
description: Runs a container image as a web application, with safe defaults.
type: application
version: 0.2.0
annotations:
  myapp.example.com/scale-values: replicas, autoscaling, stopped, workers[].replicas
