apiVersion: v2
name: web
version: 1.0.0
description: A typed spec in which a null removes a default, a random value, and hooks.
