apiVersion: myapp.example.com/v1
kind: WebApp
metadata:
  name: frontend
spec:
  image: nginx:1.27
  replicas: 3
