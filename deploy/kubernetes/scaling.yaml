# Needs KEDA, and a Prometheus that scrapes the workers and labels them with their namespace.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: aston-worker
spec:
  scaleTargetRef:
    name: aston-worker
  # The workers report the lag, and time-driven alerts need one: never scale to zero.
  minReplicaCount: 1
  # Workers beyond the number of input partitions are idle.
  maxReplicaCount: 4
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        # Each change moves partitions, whose cases are then read from Kafka again.
        scaleUp:
          stabilizationWindowSeconds: 60
        scaleDown:
          stabilizationWindowSeconds: 900
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus.monitoring:9090
        query: sum(max by (partition) (aston_lag{namespace="aston"}))
        # Waiting events for each worker.
        threshold: "20000"
