# Edit config.toml, the images below and scaling.yaml, create the secret (docs/deploy.md), then:
#   kubectl apply -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

namespace: aston

resources:
  - worker.yaml
  - trainer.yaml
  - dashboard.yaml
  - scaling.yaml

# Its name follows its content, so a change of settings restarts the pods.
configMapGenerator:
  - name: aston-config
    files: [config.toml]  # add the brokers' ca.pem, if they need one

images:
  - name: aston-monitor
    newName: aston-monitor  # where you pushed it
