apiVersion: v2
name: app
description: Settings that are checked on apply, and a hook that runs on deletion.
version: 0.1.0
