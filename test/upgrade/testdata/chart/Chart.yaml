apiVersion: v2
name: widget
description: Takes a few of WebApp's values, so that one test can lead both kinds into the same state.
version: 1.0.0
