apiVersion: v1
kind: Namespace
metadata:
  name: hooke
  labels:
    pod-security.kubernetes.io/enforce: restricted
