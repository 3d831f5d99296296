apiVersion: myapp.example.com/v1
kind: App
metadata:
  name: shop
spec:
  name: The shop
