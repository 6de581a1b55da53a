apiVersion: apps/v1
kind: Deployment
metadata:
  name: aston-dashboard
spec:
  replicas: 1
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: aston-monitor
      app.kubernetes.io/component: dashboard
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      volumes:
        - {name: config, configMap: {name: aston-config}}
      containers:
        - name: dashboard
          image: aston-monitor:slim
          args: [dashboard, --host, 0.0.0.0, --port, "8080", --config, /etc/aston/config.toml]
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
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 4Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: aston-dashboard
spec:
  selector:
    app.kubernetes.io/name: aston-monitor
    app.kubernetes.io/component: dashboard
  ports:
    - {name: http, port: 8765, targetPort: http}
