apiVersion: v2
name: extension
version: 1.0.0
description: A CRD with an object of its kind, and a webhook and an aggregated API that no pod serves.
