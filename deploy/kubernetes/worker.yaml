# The number of replicas is left to scaling.yaml.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: aston-worker
spec:
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: aston-monitor
      app.kubernetes.io/component: worker
  template:
    metadata:
      labels: *labels
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      volumes:
        - {name: config, configMap: {name: aston-config}}
      containers:
        - name: worker
          image: aston-monitor:slim
          args: [worker, --host, 0.0.0.0, --port, "8080", --config, /etc/aston/config.toml]
          ports:
            - {name: http, containerPort: 8080}
          envFrom:
            - secretRef: {name: aston-secrets}
          volumeMounts:
            - {name: config, mountPath: /etc/aston, readOnly: true}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 15
            timeoutSeconds: 10
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 3Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: aston-worker
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: aston-monitor
      app.kubernetes.io/component: worker
