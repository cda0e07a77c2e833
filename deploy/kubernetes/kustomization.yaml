# Two servers, two workers and a NATS cluster. They need the secret `hooke`: see docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: hooke
resources: [namespace.yaml, nats.yaml, servers.yaml, workers.yaml]
images:
  - {name: hooke, newName: hooke, newTag: 0.3.0} # Name the image in your registry here.
configMapGenerator:
  - name: nats
    files: [nats.conf]
