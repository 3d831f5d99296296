apiVersion: v2
name: website
description: A web server.
version: 0.2.0
